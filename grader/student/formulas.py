"""Read a formula as a student typed it, without `eval`, and write it back as it was read."""

import re
import unicodedata
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from decimal import Context
from fractions import Fraction
from typing import Any

LONGEST_FORMULA = 400  # characters
MOST_OPERATIONS = 80
MOST_POWERS = 20  # and functions, as each may need a logarithm
DEEPEST_FORMULA = 20
MOST_DIGITS = 100

CONSTANTS = ("e", "pi")
FUNCTIONS = {  # each with the numbers of arguments that it takes
    **dict.fromkeys(("sqrt", "exp", "ln", "log2", "log10", "abs"), (1,)),
    **dict.fromkeys(("min", "max"), (2, 3, 4)),
    "log": (1, 2),
}
BINDING = {"+": 1, "-": 1, "*": 2, "/": 2, "negative": 2, "^": 3}
CLOSERS = {"(": ")", "[": "]", "|": "|"}

SIGNS = str.maketrans("−–—·⋅∙•×∗÷⁄∕аеорсухАВЕКМНОРСТХ", "---******///aeopcyxABEKMHOPCTX")
RAISED = re.compile("[⁺⁻⁽⁾⁰¹²³⁴⁵⁶⁷⁸⁹ⁿ]+")
FRACTION_SIGN = re.compile(r"(?P<whole>[0-9] *)?[¼-¾⅐-⅞]")
LABEL = re.compile(r"\s*[^\W\d][\w' ]*(?:[(\[][^=]*[)\]])?(?:\^\d|²)?\s*=(?!=)")
LIBRARY = re.compile(r"\b(?:np|numpy|math|sp|sym|sympy)\.(?=[a-zA-Z])")
TOKEN = re.compile(
    r"(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][+-]?[0-9]+)?)|(?P<name>[^\W\d]\w*)|\*\*|\S"
)


class NotAFormula(ValueError):
    """The text has no meaning as a formula, or more than one."""


@dataclass(frozen=True)
class Term:
    """An operator or a function with its operands, or else a leaf.

    A leaf is a "number" with a Fraction that is not negative, or a "variable" or "constant" with
    its name.
    """

    kind: str
    operands: tuple[Any, ...]

    def __str__(self) -> str:
        kind, operands = self.kind, self.operands
        if kind == "number":
            return _decimal_text(operands[0])
        if kind in ("variable", "constant"):
            return str(operands[0])
        if kind in FUNCTIONS:
            return f"{kind}({', '.join(map(str, operands))})"
        texts = [f"({x})" if self.brackets(n) else str(x) for n, x in enumerate(operands)]
        if kind == "negative":
            return f"-{texts[0]}"
        return (f" {kind} " if kind in "+-" else kind).join(texts)

    def brackets(self, place: int) -> bool:
        """Whether this operator's operand at `place` is written in brackets."""
        operand = self.operands[place]
        outer, inner = BINDING[self.kind], BINDING.get(operand.kind, 4)
        if place == 0 and self.kind not in ("^", "negative"):
            return inner < outer or (self.kind, operand.kind) == ("*", "/")
        return inner <= outer or operand.kind == "negative"

    def terms(self) -> Iterator["Term"]:
        """This term and all that are inside it."""
        yield self
        for operand in self.operands:
            if isinstance(operand, Term):
                yield from operand.terms()


def number_term(number: Fraction) -> Term:
    if number < 0:
        return Term("negative", (number_term(-number),))
    if number.denominator == 1 or (number.denominator > 4 and 10**400 % number.denominator == 0):
        return Term("number", (number,))
    return Term("/", tuple(number_term(Fraction(x)) for x in number.as_integer_ratio()))


def _decimal_text(number: Fraction) -> str:
    return f"{Context(prec=500).divide(*number.as_integer_ratio()):f}"


def parse_formula(text: str, variables: Sequence[str]) -> Term:
    if len(text) > LONGEST_FORMULA:
        raise NotAFormula(f"It is longer than {LONGEST_FORMULA} characters. Simplify it.")
    if re.search(r"[\\${}\a\b\f\v]", text):  # in a Python string, `\frac` starts with a form feed
        raise NotAFormula("It looks like LaTeX. Write it as in Python, such as (a + b)/c^2.")
    term = _FormulaParser(_formula_tokens(text, variables)).whole()
    kinds = [x.kind for x in term.terms() if isinstance(x.operands[0], Term)]
    if len(kinds) > MOST_OPERATIONS:
        raise NotAFormula(f"It has more than {MOST_OPERATIONS} operations. Simplify it.")
    if sum(kind == "^" or kind in FUNCTIONS for kind in kinds) > MOST_POWERS:
        raise NotAFormula(f"It has more than {MOST_POWERS} powers and functions. Simplify it.")
    return term


@dataclass(frozen=True)
class _Token:
    kind: str  # that of a leaf, or "function", or else the sign itself
    text: str
    is_spaced: bool = False  # from the token before it


def _formula_tokens(text: str, variables: Sequence[str]) -> list[_Token]:
    if label := LABEL.match(text):
        text = text[label.end() :]
    text = RAISED.sub(lambda raised: f"^({raised[0]})", LIBRARY.sub("", text))
    text = FRACTION_SIGN.sub(_bracketed_fraction, text)
    text = unicodedata.normalize("NFKC", text)
    tokens = []
    for match in TOKEN.finditer(text):
        is_spaced = text[match.start() - 1 : match.start()].isspace()
        if match["name"]:
            names = _names_in(match[0], variables)
            tokens += [_Token(*name, is_spaced and not n) for n, name in enumerate(names)]
        else:
            sign = match[0].translate(SIGNS).replace("**", "^")
            tokens.append(_Token("number" if match["number"] else sign, sign, is_spaced))
    return [*tokens, _Token("end", "")]


def _bracketed_fraction(fraction: re.Match[str]) -> str:
    if fraction["whole"]:
        raise NotAFormula("As in 2½, it is unclear whether to add or multiply. Write 5/2 or 2*½.")
    return f"({fraction[0]})"


def spelling(name: str) -> str:
    """What the ways to type one name have in common: `ρ_1`, `rho_1` and `rho1`."""

    def spelt(letter: re.Match[str]) -> str:
        word = unicodedata.name(letter[0], "?").split()[-1]
        return word.capitalize() if letter[0].isupper() else word.lower()

    latin = re.sub("[Α-Ωα-ω]", spelt, name).translate(SIGNS)
    return latin.replace("_", "").replace("amda", "ambda")


def _names_in(word: str, variables: Sequence[str]) -> list[tuple[str, str]]:
    """The kind and the name of what `word` means. It may be a product, as `np` is of n and p."""
    known = {name: ("function", name) for name in FUNCTIONS}
    known |= {name: ("constant", name) for name in CONSTANTS}
    known |= {spelling(name): ("variable", name) for name in variables}
    typed = spelling(word)
    if typed in known:
        return [known[typed]]
    # Constants are left out of products, or `pe` and `pie` would be no typing errors.
    factors = {text: name for text, name in known.items() if name[0] != "constant"}
    readings = _products(typed, factors) or [
        [name] for text, name in known.items() if text.lower() == typed.lower()
    ]
    if len(readings) > 1:
        raise NotAFormula(f"`{word[:40]}` can be read in two ways. Put * between the factors.")
    if not readings or not typed:
        raise NotAFormula(
            f"`{word[:40]}` is not known here. The variables are {', '.join(variables)}, "
            f"and the functions are {', '.join(sorted(FUNCTIONS))}."
        )
    return readings[0]


def _products(word: str, factors: dict[str, Any]) -> list[list[Any]]:
    """Up to two ways to write `word` as a row of `factors`."""
    ways: list[list[list[Any]]] = [[[]]]  # for each start of the word
    for end in range(1, len(word) + 1):
        last = [text for text in factors if text and word.endswith(text, 0, end)]
        ways.append([[*way, factors[x]] for x in last for way in ways[end - len(x)]][:2])
    return ways[-1]


class _FormulaParser:
    """Python's order of operations, with `^` for a power and products without a sign."""

    def __init__(self, tokens: list[_Token]) -> None:
        self.tokens, self.place, self.depth = tokens, 0, 0
        self.closer = "end"  # of the innermost open bracket

    @property
    def next(self) -> _Token:
        return self.tokens[self.place]

    def take(self) -> _Token:
        self.place += 1
        return self.tokens[self.place - 1]

    def whole(self) -> Term:
        term = self.sum()
        if self.next.kind != "end":
            raise self.unexpected()
        return term

    def sum(self) -> Term:
        term = self.product()
        while self.next.kind in ("+", "-"):
            term = Term(self.take().kind, (term, self.product()))
        return term

    def product(self) -> Term:
        term, sign = self.signed(), "*"
        while self.next.kind in ("*", "/") or self.factor_follows():
            if self.next.kind in ("*", "/"):
                sign = self.take().kind
            elif sign == "/":
                raise NotAFormula("As in a/2b, it is unclear where a divisor ends. Use brackets.")
            term = Term(sign, (term, self.signed()))
        return term

    def factor_follows(self) -> bool:
        """Whether a factor stands next with no sign. A number cannot: `x 2` may be a power."""
        starts = ("variable", "constant", "function", "√", *CLOSERS)
        return self.next.kind in starts and self.next.kind != self.closer

    def signed(self) -> Term:
        if self.next.kind not in ("+", "-"):
            return self.power()
        sign = self.take().kind
        with self.deeper():
            return Term("negative", (self.signed(),)) if sign == "-" else self.signed()

    def power(self) -> Term:
        base = self.atom()
        if self.next.kind != "^":
            return base
        self.take()
        with self.deeper():
            exponent = self.signed()
        self.refuse_open_end("e^2x", "an exponent")
        return Term("^", (base, exponent))

    def refuse_open_end(self, example: str, what: str) -> None:
        is_closed = self.tokens[self.place - 1].kind in CLOSERS.values()
        is_name = self.next.kind in ("variable", "constant")
        if is_name and not (is_closed or self.next.is_spaced):
            raise NotAFormula(f"As in {example}, it is unclear where {what} ends. Use brackets.")

    def atom(self) -> Term:
        kind = self.next.kind
        if kind == "number":
            return self.number()
        if kind in ("variable", "constant"):
            return Term(kind, (self.take().text,))
        if kind == "function":
            return self.call()
        if kind == "√":
            self.take()
            with self.deeper():
                root = Term("sqrt", (self.atom(),))
            self.refuse_open_end("√2x", "a root")
            return root
        if kind not in CLOSERS:
            raise self.unexpected()
        [inside] = self.bracketed(several=False)
        return Term("abs", (inside,)) if kind == "|" else inside

    def number(self) -> Term:
        text = self.take().text
        digits, _, exponent = text.lower().partition("e")
        if len(digits) > MOST_DIGITS or abs(int(exponent or 0)) > MOST_DIGITS:
            raise NotAFormula(f"The number {text[:20]} is too long, too large or too small.")
        return Term("number", (Fraction(text),))

    def call(self) -> Term:
        name = self.take().text
        if self.next.kind not in ("(", "[", "|"):
            raise NotAFormula(f"Put brackets right after `{name}`, as in {name}(x).")
        arguments = [self.atom()] if self.next.kind == "|" else self.bracketed(several=True)
        if len(arguments) not in FUNCTIONS[name]:
            counts = " or ".join(map(str, FUNCTIONS[name]))
            raise NotAFormula(f"The number of arguments of `{name}` must be {counts}.")
        return Term("log" if name == "ln" else name, tuple(arguments))

    def bracketed(self, *, several: bool) -> list[Term]:
        outer, self.closer = self.closer, CLOSERS[self.take().kind]
        with self.deeper():
            terms = [self.sum()]
            while several and self.next.kind == ",":
                self.take()
                terms.append(self.sum())
        if self.next.kind != self.closer:
            raise self.unexpected()
        self.take()
        self.closer = outer
        return terms

    @contextmanager
    def deeper(self) -> Iterator[None]:
        self.depth += 1
        if self.depth > DEEPEST_FORMULA:
            raise NotAFormula("It is nested too deeply. Simplify it.")
        yield
        self.depth -= 1

    def unexpected(self) -> NotAFormula:
        kind, text = self.next.kind, self.next.text[:20]
        if kind == "end":
            is_open = self.closer != "end"
            cause = f"A closing {self.closer} is missing." if is_open else "It ends too early."
        elif kind == ",":
            cause = "It has a stray comma. Write decimals with a point, as in 0.25."
        elif kind == "=":
            cause = "Give one formula, and not an equation."
        elif kind == "number":
            cause = f"A sign such as * or ^ is missing before {text}."
        elif kind in (")", "]") and kind != self.closer:
            cause = f"A {kind} has no opening bracket."
        elif kind in BINDING or kind in (")", "]"):
            cause = f"Something is missing before a {kind}."
        else:
            cause = f"The sign {text!r} has no meaning in a formula."
        return NotAFormula(cause)
