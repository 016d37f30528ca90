"""Running and marking an ordinary nbgrader notebook."""
