"""Holding marks that were lost to the grading machine, and not to the student."""
