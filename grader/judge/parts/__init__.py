"""Mark the values that an exercise asks for."""
