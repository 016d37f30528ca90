"""Student ids that look the same are the same, whichever Unicode normal form spells them."""

import unicodedata
from collections.abc import Iterable, Iterator, Mapping, MutableMapping
from typing import TypeVar

T = TypeVar("T")


def composed(text: str) -> str:
    """macOS writes й as two characters, and most other systems as one."""
    return unicodedata.normalize("NFC", text)


class ById(MutableMapping[str, T]):
    """A dictionary that finds an id in any normal form, and keeps its first spelling."""

    def __init__(self, items: Mapping[str, T] | Iterable[tuple[str, T]] = ()) -> None:
        self._items: dict[str, tuple[str, T]] = {}
        self.update(items)

    def __getitem__(self, student: str) -> T:
        return self._items[composed(student)][1]

    def __setitem__(self, student: str, value: T) -> None:
        self._items[composed(student)] = (self.spelling(student), value)

    def __delitem__(self, student: str) -> None:
        del self._items[composed(student)]

    def __iter__(self) -> Iterator[str]:
        return (student for student, _ in self._items.values())

    def __len__(self) -> int:
        return len(self._items)

    def __or__(self, other: Mapping[str, T]) -> "ById[T]":
        return ById([*self.items(), *other.items()])

    def __ror__(self, other: Mapping[str, T]) -> "ById[T]":
        return ById(other) | self

    def __repr__(self) -> str:
        return repr(dict(self))

    def spelling(self, student: str) -> str:
        """The id as it is spelt here, or as it is given if it is not here."""
        known = self._items.get(composed(student))
        return known[0] if known else student


def id_set(students: Iterable[str]) -> ById[None]:
    return ById(dict.fromkeys(students))
