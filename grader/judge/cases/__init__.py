"""Choose the hidden cases on which a task is marked."""
