"""What makes nbgrader's commands and Formgrader's buttons take the same path as ours."""
