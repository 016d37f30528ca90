"""The rules of the course's site: what a student is given, may hand in, and may read."""
