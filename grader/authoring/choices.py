"""Parts that offer lettered options, in an order that each variant shuffles.

A variant stores its order with a checksum of each option. So an option keeps its letter when the
author corrects which one is right.
"""

import random
import zlib
from collections.abc import Mapping, Sequence
from string import ascii_lowercase as LETTERS
from typing import Any

from grader.authoring.checks import AuthorError, expect
from grader.authoring.parts import Computation, Given, Part, PartlyMet
from grader.authoring.template import render

Order = Sequence[int]

MATCHING_RULE = "Each right pair earns an equal share. One letter for every item earns nothing."


class LetteredOptions:
    def __init__(self, name: str, texts: Sequence[str]) -> None:
        if not len(set(texts)) == len(texts) <= len(LETTERS):
            raise AuthorError(f"`{name}` needs options that all differ, and at most 26")
        self.name, self.texts = name, texts
        self.shape = ("choice", *LETTERS[: len(texts)])
        self.needs = _needs(name)
        self._sums = " ".join(f"{zlib.crc32(text.encode()):x}" for text in texts)

    def givens(self, title: str) -> dict[str, Given]:
        def order(rng: random.Random) -> list[int]:
            return rng.sample(range(len(self.texts)), len(self.texts))

        shared = order(random.Random(f"options of {self.name} in {title}"))
        givens = Given(shared, order, "order"), Given(self._sums, None, "checksums")
        return dict(zip(self.needs, givens, strict=True))

    def shown(self, order: Order, sums: str) -> Order:
        """For each letter, the index of its option among today's texts.

        `order` and `sums` are what the variant stored. The author may have edited the texts since.
        """
        if sums == self._sums and len(order) == len(self.texts):
            return order
        if len(order) > len(self.texts):
            message = f"`{self.name}` was issued with {len(order)} options, so it must keep as many"
            raise AuthorError(message, near=f'"{self.name}"')
        then = sums.split()[: len(order)]
        now = self._sums.split()
        others = (i for i, checksum in enumerate(now) if checksum not in then)  # reworded or new
        places = [now.index(checksum) if checksum in now else next(others) for checksum in then]
        return [*(places[i] for i in order), *others]

    def lettered(self, values: Mapping[str, Any]) -> str:
        shown = enumerate(self.shown(*(values[name] for name in self.needs)))
        return "\n".join(f"- **{LETTERS[n]}.** {render(self.texts[i], values)}" for n, i in shown)


def stated(numbers: Mapping[str, Any]) -> list[str]:
    """The names of the author's own givens, without those that store an order of options."""
    lettered = (x.removesuffix(" options") for x in numbers if x.endswith(" options"))
    lettering = {name for part in lettered for name in _needs(part)}
    return [name for name in numbers if name not in lettering]


def _needs(part: str) -> tuple[str, str]:
    """The givens that store a part's order and checksums. The space avoids the author's names."""
    return f"{part}_order", f"{part} options"


def choice(
    name: str, prompt: str, right: str | Sequence[str], wrong: Mapping[str, str], points: float
) -> tuple[Part, LetteredOptions]:
    if not isinstance(wrong, Mapping):
        raise AuthorError('write `wrong={"A false statement.": "Why it is false."}`')
    options = LetteredOptions(name, [*([right] if isinstance(right, str) else right), *wrong])

    def answer(order: Order, sums: str) -> set[str]:
        shown = enumerate(options.shown(order, sums))
        return {LETTERS[place] for place, i in shown if options.texts[i] not in wrong}

    def rule(order: Order, sums: str, ticked: Any) -> None:
        for letter in sorted(ticked):
            index = options.shown(order, sums)[LETTERS.index(letter)]
            why = f"Not {letter}. {wrong.get(options.texts[index])}"
            expect(options.texts[index] not in wrong, why, mistake=f"{name}_option_{index + 1}")
        expect(set(ticked) == answer(order, sums), "At least one true statement is missing.")

    def text(values: Mapping[str, Any]) -> str:
        return f"{render(prompt, values)}\n\n{options.lettered(values)}"

    shape = options.shape if isinstance(right, str) else ("set", options.shape)
    judge = Computation(rule, (*options.needs, name))
    return Part(name, Computation(answer, options.needs), text, shape, points, rule=judge), options


def matching(
    name: str, prompt: str, pairs: Mapping[str, str], distractors: Sequence[str], points: float
) -> tuple[Part, LetteredOptions]:
    options = LetteredOptions(name, list(dict.fromkeys([*pairs.values(), *distractors])))
    rights = [options.texts.index(text) for text in pairs.values()]

    def answer(order: Order, sums: str) -> dict[int, str]:
        shown = options.shown(order, sums)
        return {n: LETTERS[shown.index(i)] for n, i in enumerate(rights, 1)}

    def rule(order: Order, sums: str, matched: dict[int, str]) -> None:
        wanted = answer(order, sums)
        off = [n for n in wanted if wanted[n] != matched.get(n)]
        if not off:
            return
        letters = {matched.get(n) for n in wanted}
        if len(wanted) > 1 and letters != {None}:
            expect(len(letters) > 1, "One letter for every item earns nothing.")
        message = f"Look again at {', '.join(f'item {n}' for n in off)}."
        if unknown := matched.keys() - wanted.keys():
            message += f" There is no item {min(unknown)}."
        expect(len(off) < len(wanted), message)
        raise PartlyMet(message, 1 - len(off) / len(wanted))

    def text(values: Mapping[str, Any]) -> str:
        items = "\n".join(f"{n}. {render(item, values)}" for n, item in enumerate(pairs, 1))
        # The rule would be untrue where one option is right for all the items.
        scoring = MATCHING_RULE if len(set(rights)) > 1 else ""
        paragraphs = render(prompt, values), items, options.lettered(values), scoring
        return "\n\n".join(paragraphs).rstrip()

    shape = ("dict", ("count",), options.shape)
    judge = Computation(rule, (*options.needs, name))
    return Part(name, Computation(answer, options.needs), text, shape, points, rule=judge), options
