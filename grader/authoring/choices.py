"""Parts that offer lettered options, in an order that each variant shuffles."""

from collections.abc import Mapping, Sequence
from string import ascii_lowercase as LETTERS
from typing import Any

from grader.authoring.checks import expect
from grader.authoring.parts import Formula, Part
from grader.authoring.template import render

Order = Sequence[int]


def choice(
    name: str, prompt: str, right: str | Sequence[str], wrong: Mapping[str, str], points: float
) -> Part:
    single = isinstance(right, str)
    options = [*([right] if isinstance(right, str) else right), *wrong]

    def answer(order: Order) -> set[str]:
        return {LETTERS[place] for place, i in enumerate(order) if options[i] not in wrong}

    def rule(order: Order, ticked: Any) -> None:
        for letter in sorted(ticked):
            index = order[LETTERS.index(letter)]
            why = f"Not {letter}. {wrong.get(options[index])}"
            expect(options[index] not in wrong, why, mistake=f"{name}_option_{index + 1}")
        expect(set(ticked) == answer(order), "At least one true statement is missing.")

    letters = ("choice", *LETTERS[: len(options)])
    return Part(
        name,
        Formula(answer, (f"{name}_order",)),
        lambda values: f"{render(prompt, values)}\n\n{_lettered(options, name, values)}",
        letters if single else ("set", letters),
        points,
        rule=Formula(rule, (f"{name}_order", name)),
    )


def matching(
    name: str, prompt: str, pairs: Mapping[str, str], distractors: Sequence[str], points: float
) -> Part:
    options = [*pairs.values(), *distractors]

    def answer(order: Order) -> dict[int, str]:
        return {i + 1: LETTERS[order.index(i)] for i in range(len(pairs))}

    def rule(order: Order, matched: dict[int, str]) -> None:
        wanted = answer(order)
        off = [n for n in sorted(wanted | matched) if wanted.get(n) != matched.get(n)]
        expect(not off, f"Look again at {', '.join(f'item {n}' for n in off[:9])}.")

    def text(values: Mapping[str, Any]) -> str:
        items = "\n".join(f"{n}. {render(item, values)}" for n, item in enumerate(pairs, 1))
        return f"{render(prompt, values)}\n\n{items}\n\n{_lettered(options, name, values)}"

    shape = ("dict", ("count",), ("choice", *LETTERS[: len(options)]))
    order = f"{name}_order"
    return Part(
        name, Formula(answer, (order,)), text, shape, points, rule=Formula(rule, (order, name))
    )


def _lettered(options: Sequence[str], name: str, values: Mapping[str, Any]) -> str:
    shuffled = enumerate(values[f"{name}_order"])
    return "\n".join(f"- **{LETTERS[n]}.** {render(options[i], values)}" for n, i in shuffled)
