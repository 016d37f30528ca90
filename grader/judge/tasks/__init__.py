"""Mark the functions and classes that tasks ask for."""
