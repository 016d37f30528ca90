"""The public API for writing questions."""
