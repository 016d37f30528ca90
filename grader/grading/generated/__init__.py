"""Running and marking a notebook that was built from questions."""
