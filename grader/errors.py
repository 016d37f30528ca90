"""The error that users see as a message, with no traceback."""


class GraderError(Exception):
    """Says what happened, to which file or student, and what to do next."""
