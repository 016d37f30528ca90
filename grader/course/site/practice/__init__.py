"""Practice: an exercise on new numbers, answered in a form. It earns no marks."""
