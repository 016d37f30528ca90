"""Pages for people: a student's feedback and the class report."""
