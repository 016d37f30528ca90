"""Running student code where it can reach nothing."""
