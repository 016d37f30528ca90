"""Composing the notebooks that we issue."""
