"""Plain data as one line of JSON: the only form in which values leave the sandbox.

Scalars and lists stand as themselves. Anything else is an object whose one key is a tag:
`{"tuple": [1, 2]}`, `{"set": [1, 2]}`, `{"dict": [[key, value]]}`, `{"fraction": [1, 3]}`,
`{"frame": [[name, column]]}`, `{"opaque": "<Tree object>"}`, `{"ellipsis": []}`, and
`{"text": [pieces]}` for the rare string in which JSON would fuse two lone surrogates.

Arrays, tables and dates have the tags of `arrays`. An array is `{"array": ["f8", [2, 3]]}`, and the
bytes of all arrays follow the JSON in their order, after a tab, in base64.
"""

import base64
import json
import re
from collections import Counter
from fractions import Fraction
from math import isfinite, log10
from typing import Any

from grader.sandbox import arrays as forms
from grader.student.plain import CELLS, MAX_DEPTH, MAX_ITEMS, Frame, Opaque, plain

MAX_BYTES = 4_000_000  # of JSON
MAX_ARRAY_BYTES = 24_000_000
MAX_TEXT = MAX_BYTES + 1 + MAX_ARRAY_BYTES * 4 // 3
MAX_WORK = 2_000_000  # in the units of `work_of`
MAX_BITS = 14_000  # just under the 4,300 digits that Python agrees to print
MAX_COLLISIONS = 200
LIMITS = (
    f"{MAX_ARRAY_BYTES // 10**6} MB in arrays, and {MAX_ITEMS:,} values "
    f"or {MAX_BYTES // 10**6} MB outside them"
)

_TOO_BIG = 1 << MAX_BITS
_TOO_BIG_DIGITS = MAX_BITS * log10(2)
_AS_THEY_ARE = frozenset({type(None), bool, float})
_NATIVE = {"f8": "d", "i8": "q"}  # dtypes that become lists without NumPy
_BETWEEN_SURROGATES = re.compile("(?<=[\ud800-\udbff])(?=[\udc00-\udfff])")
_dump = json.JSONEncoder(separators=(",", ":"), check_circular=False).encode
_load = json.JSONDecoder().raw_decode
_load_tuples = json.JSONDecoder(object_hook=lambda tagged: tuple(tagged["tuple"])).raw_decode


class WireError(ValueError):
    """The text is malformed, too large or too deeply nested."""


def encode(value: object, *, arrays: bool = False) -> str:
    """Return `plain(value, arrays=arrays)` as ASCII. What is too large becomes an `Opaque`."""
    if type(value) is float and isfinite(value):
        return repr(value)
    if type(value) is int and abs(value) < _TOO_BIG:
        return repr(value)
    writer = _Writer()
    try:
        text = _dump(_tag(plain(value, arrays=arrays), writer))
    except (OverflowError, RecursionError):
        return _too_large(value)
    if len(text) > MAX_BYTES:
        return _too_large(value)
    if not writer.work:
        return text
    return f"{text}\t{base64.b64encode(b''.join(writer.data)).decode()}"


def encode_result(value: object) -> str:
    """`encode` with arrays. Rows of numbers that are too many as lists are sent as an array."""
    text = encode(value, arrays=True)
    if type(value) is list and text.startswith('{"opaque":'):
        array = forms.as_numeric(value, MAX_ARRAY_BYTES // 8)
        return text if array is None else encode(array, arrays=True)
    return text


def _too_large(value: object) -> str:
    return _dump({"opaque": f"<{type(value).__name__[:80]}, too large>"})


def has_arrays(text: str) -> bool:
    """Whether an encoded value holds an array, a table or a date."""
    return "\t" in text


def decode(text: str, *, arrays: bool = False) -> Any:
    """Return the value that `text` stands for, or raise `WireError`.

    Without `arrays`, it is plain data however it was encoded.
    """
    head, tab, data = text.partition("\t")
    if len(head) > MAX_BYTES or len(text) > MAX_TEXT:
        raise WireError("the value is too large")
    try:
        tagged, end = _load(head)
        if head[end:].strip():
            raise ValueError("text follows the value")
        if not tab:
            return tagged if _stands_as_itself(head) else _untag(tagged, MAX_DEPTH, None)
        reader = _Reader(base64.b64decode(data, validate=True), arrays)
        value = _untag(tagged, MAX_DEPTH, reader)
        if reader.data:
            raise ValueError("bytes follow the value")
        return value if arrays else plain(value)
    except (ValueError, TypeError, RecursionError) as error:
        raise WireError(str(error)) from None


def _stands_as_itself(text: str) -> bool:
    """Whether it has no tag, and no room for a number or a nesting that is over the limit."""
    return "{" not in text and len(text) < _TOO_BIG_DIGITS and text.count("[") <= MAX_DEPTH


def decode_own(text: str) -> Any:
    """`decode` for the judge's own text. Most of it has no tag but tuples, and needs no checks."""
    if text.count("{") == text.count('{"tuple":'):
        return _load_tuples(text)[0]
    return decode(text, arrays=True)


def _tag(value: Any, writer: "_Writer") -> Any:
    kind = type(value)
    if kind in _AS_THEY_ARE:
        return value
    if kind is int:
        return value if abs(value) < _TOO_BIG else {"opaque": "<int, too large>"}
    if kind is list:
        return value if _are_bare(value) else [_tag(item, writer) for item in value]
    if kind is str:
        pieces = [value] if value.isascii() else _BETWEEN_SURROGATES.split(value)
        return value if len(pieces) == 1 else {"text": pieces}
    if kind is tuple:
        return {"tuple": [_tag(item, writer) for item in value]}
    if kind in (dict, Frame):
        return {
            kind.__name__.lower(): [
                [_tag(key, writer), _tag(item, writer)] for key, item in value.items()
            ]
        }
    if kind is frozenset:
        return {"set": sorted((_tag(item, writer) for item in value), key=_dump)}
    if kind is Fraction:
        if max(abs(value.numerator), value.denominator) >= _TOO_BIG:
            return {"opaque": "<Fraction, too large>"}
        return {"fraction": [value.numerator, value.denominator]}
    if kind is Opaque:
        return {"opaque": repr(value)}
    return {"ellipsis": []} if value is ... else writer.tag(value)


def _are_bare(items: list[Any]) -> bool:
    """A quick proof that the items stand as themselves, which saves a call for each number."""
    kinds = set(map(type, items))
    return kinds <= _AS_THEY_ARE or (kinds == {int} and max(map(abs, items)) < _TOO_BIG)


def _untag(tagged: Any, depth: int, reader: "_Reader | None") -> Any:
    kind = type(tagged)
    if kind is list:
        if not depth:
            raise ValueError("the value is too deeply nested")
        return tagged if _are_bare(tagged) else [_untag(x, depth - 1, reader) for x in tagged]
    if kind is int and abs(tagged) >= _TOO_BIG:
        raise ValueError("a number is too large")
    if kind is not dict:
        return tagged
    [entry] = tagged.items()
    match entry:
        case "tuple", list(items):
            return tuple(_untag(items, depth, reader))
        case "set", list(items):
            return frozenset(_hashable(_untag(items, depth, reader)))
        case "dict" | "frame" as tag, list(items) if all(type(pair) is list for pair in items):
            pairs = [_untag(pair, depth, reader) for pair in items]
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
        case tag, list(parts) if reader:
            return reader.untag(tag, parts, depth)
    raise ValueError("unknown tag")


def _hashable(keys: list[Any]) -> list[Any]:
    """Keys chosen to share one hash would cost the judge quadratic time."""
    if len(keys) > MAX_COLLISIONS and max(Counter(map(hash, keys)).values()) > MAX_COLLISIONS:
        raise ValueError("too many keys share a hash")
    return keys


class _Writer:
    """Tags the arrays, tables and dates of one value, and gathers the bytes of its arrays."""

    def __init__(self) -> None:
        self.data: list[bytes] = []
        self.size = self.work = 0

    def tag(self, value: Any) -> Any:
        tag, parts = forms.taken_apart(value)
        self.work += forms.work_of(tag, parts)
        self.size += value.nbytes if tag == "array" else 0
        if self.work > MAX_WORK or self.size > MAX_ARRAY_BYTES:
            raise OverflowError
        if tag == "array":
            self.data.append(value.astype(parts[0], copy=False).tobytes())
        return {tag: [self._part(part) for part in parts]}

    def _part(self, part: Any) -> Any:
        if type(part) is list:
            return [self._part(item) for item in part]
        return self.tag(part) if type(part) is forms.Piece else _tag(plain(part, arrays=True), self)


class _Reader:
    """Rebuilds them. Each byte is used once, so a short text cannot stand for a huge value."""

    def __init__(self, data: bytes, arrays: bool) -> None:
        self.data = memoryview(data)
        self._arrays = arrays
        self._work = 0
        self._open: list[str] = []  # the tags whose parts are being read

    def untag(self, tag: str, tagged: list[Any], depth: int) -> Any:
        in_table = bool(self._open) and self._open[-1] in (*forms.TABLES, *forms.PIECES)
        if not (
            tag in ("array", "objects", *forms.TABLES, *CELLS) or (in_table and tag in forms.PIECES)
        ):
            raise ValueError("unknown tag")
        self._open.append(tag)
        parts = _untag(tagged, depth, self)
        self._open.pop()
        try:
            return self._built(tag, parts)
        except Exception as error:  # NumPy and pandas have many ways to refuse
            raise ValueError(f"impossible {tag}: {error}") from None

    def _built(self, tag: str, parts: list[Any]) -> Any:
        self._work += forms.work_of(tag, parts)
        if self._work > MAX_WORK:
            raise ValueError("the value is too large")
        if tag == "array":
            return self._array(*parts)
        if tag in forms.PIECES:
            return forms.Piece(tag, *parts)
        return (
            forms.table_from(tag, parts) if tag in forms.TABLES else forms.put_together(tag, parts)
        )

    def _array(self, dtype: Any, shape: Any) -> Any:
        count = forms.byte_count(dtype, shape)
        data, self.data = self.data[:count], self.data[count:]
        if len(data) < count:
            raise ValueError("bytes are missing")
        if not (self._arrays or self._open) and dtype in _NATIVE and 0 < count <= 8 * MAX_ITEMS:
            return data.cast(_NATIVE[dtype], shape).tolist()  # type: ignore[call-overload]
        return forms.array_from(dtype, shape, data)
