"""Exact, sandboxed autograding for nbgrader courses.

This file stays empty: the sandbox imports the package and must load no answers with it.
"""
