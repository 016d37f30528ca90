"""Quote a value in a message."""

import re
from typing import Any


def brief(value: Any, limit: int = 200) -> str:
    """`repr(value)`, cut to `limit` characters."""
    try:
        text = repr(value)
    except ValueError:  # an integer with thousands of digits
        return "a huge number"
    start = re.sub(r"frozenset\((\{[^{}]*\})\)", r"\1", text[:limit])
    return f"{start}…" if len(text) > limit else start
