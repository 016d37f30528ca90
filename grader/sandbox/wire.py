"""Plain data as one line of JSON: the only form in which values leave the sandbox.

Scalars and lists stand as themselves. Anything else is an object whose one key is a tag:
`{"tuple": [1, 2]}`, `{"set": [1, 2]}`, `{"dict": [[key, value]]}`, `{"fraction": [1, 3]}`,
`{"frame": [[name, column]]}`, `{"opaque": "<Tree object>"}`, `{"ellipsis": []}`, and
`{"text": [pieces]}` for the rare string in which JSON would fuse two lone surrogates.
"""

import json
import re
from collections import Counter
from fractions import Fraction
from math import isfinite
from typing import Any

from grader.student.plain import MAX_DEPTH, Frame, Opaque, plain

MAX_BYTES = 4_000_000
MAX_BITS = 14_000  # just under the 4,300 digits that Python agrees to print
MAX_COLLISIONS = 200

_TOO_BIG = 1 << MAX_BITS
_AS_THEY_ARE = frozenset({type(None), bool, float})
_BETWEEN_SURROGATES = re.compile("(?<=[\ud800-\udbff])(?=[\udc00-\udfff])")
_dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_load = json.JSONDecoder().raw_decode
_load_tuples = json.JSONDecoder(object_hook=lambda tagged: tuple(tagged["tuple"])).raw_decode


class WireError(ValueError):
    """The text is malformed, too large or too deeply nested."""


def encode(value: object) -> str:
    """Return `plain(value)` as ASCII. What is too large to decode becomes an `Opaque`."""
    if type(value) is float and isfinite(value):
        return repr(value)
    if type(value) is int and abs(value) < _TOO_BIG:
        return repr(value)
    text = _dump(_tag(plain(value)))
    if len(text) > MAX_BYTES:
        return _dump({"opaque": f"<{type(value).__name__[:80]}, too large>"})
    return text


def decode(text: str) -> Any:
    """Return the value that `text` stands for, or raise `WireError`."""
    if len(text) > MAX_BYTES:
        raise WireError("the value is too large")
    try:
        tagged, end = _load(text)
        if text[end:].strip():
            raise ValueError("text follows the value")
        return _untag(tagged, MAX_DEPTH)
    except (ValueError, TypeError, RecursionError) as error:
        raise WireError(str(error)) from None


def decode_own(text: str) -> Any:
    """`decode` for the judge's own text. Most of it has no tag but tuples, and needs no checks."""
    return _load_tuples(text)[0] if text.count("{") == text.count('{"tuple":') else decode(text)


def _tag(value: Any) -> Any:
    kind = type(value)
    if kind in _AS_THEY_ARE:
        return value
    if kind is int:
        return value if abs(value) < _TOO_BIG else {"opaque": "<int, too large>"}
    if kind is list:
        return [_tag(item) for item in value]
    if kind is str:
        pieces = [value] if value.isascii() else _BETWEEN_SURROGATES.split(value)
        return value if len(pieces) == 1 else {"text": pieces}
    if kind is tuple:
        return {"tuple": [_tag(item) for item in value]}
    if kind in (dict, Frame):
        return {kind.__name__.lower(): [[_tag(key), _tag(item)] for key, item in value.items()]}
    if kind is frozenset:
        return {"set": sorted(map(_tag, value), key=_dump)}
    if kind is Fraction:
        if max(abs(value.numerator), value.denominator) >= _TOO_BIG:
            return {"opaque": "<Fraction, too large>"}
        return {"fraction": [value.numerator, value.denominator]}
    return {"ellipsis": []} if value is ... else {"opaque": repr(value)}


def _untag(tagged: Any, depth: int) -> Any:
    kind = type(tagged)
    if kind is list:
        if not depth:
            raise ValueError("the value is too deeply nested")
        return [
            item if type(item) is int and abs(item) < _TOO_BIG else _untag(item, depth - 1)
            for item in tagged
        ]
    if kind is int and abs(tagged) >= _TOO_BIG:
        raise ValueError("a number is too large")
    if kind is not dict:
        return tagged
    [entry] = tagged.items()
    match entry:
        case "tuple", list(items):
            return tuple(_untag(items, depth))
        case "set", list(items):
            return frozenset(_hashable(_untag(items, depth)))
        case "dict" | "frame" as tag, list(items) if all(type(pair) is list for pair in items):
            pairs = [_untag(pair, depth) for pair in items]
            _hashable([key for key, _ in pairs])
            return dict(pairs) if tag == "dict" else Frame(pairs)
        case "fraction", [int(above), int(below)] if 0 < below < _TOO_BIG and abs(above) < _TOO_BIG:
            return Fraction(above, below)
        case "opaque", str(text):
            return Opaque(text)
        case "text", list(pieces):
            return "".join(pieces)
        case "ellipsis", []:
            return ...
    raise ValueError("unknown tag")


def _hashable(keys: list[Any]) -> list[Any]:
    """Keys chosen to share one hash would cost the judge quadratic time."""
    if len(keys) > MAX_COLLISIONS and max(Counter(map(hash, keys)).values()) > MAX_COLLISIONS:
        raise ValueError("too many keys share a hash")
    return keys
