"""Exact algorithms over fractions. No input, no output, no floats unless irrational."""
