"""nbgrader's gradebook, and the tables of ours that stand in it."""
