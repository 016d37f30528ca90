"""A rich output comes in several forms, by media type. Both sides count them in this way."""

import json
from collections.abc import Mapping

LEFT_OUT = "text/x-left-out"  # a form that lists those which were not text, or did not fit
PICTURE_WEIGHT = 16  # one figure is larger than all that a cell should print
OVERHEAD = 64


def output_size(forms: Mapping[str, str]) -> int:
    """How much of the limit on output these use."""
    return OVERHEAD + sum(
        len(kind) + len(json.dumps(body)) // (PICTURE_WEIGHT if kind.startswith("image/") else 1)
        for kind, body in forms.items()
    )
