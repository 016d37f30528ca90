"""Notebooks: building the ones we issue and recovering the ones that come back."""
