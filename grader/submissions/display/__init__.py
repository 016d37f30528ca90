"""Showing a student's text, pictures and outputs, so that none of it runs as script."""
