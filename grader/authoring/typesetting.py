"""A formula in LaTeX."""

import re

from grader.student.formulas import FUNCTIONS, Term

GREEK = re.compile(
    "[Gg]amma|[Dd]elta|[Tt]heta|[Ll]ambda|[Xx]i|[Pp]i|[Ss]igma|[Pp]hi|[Pp]si|[Oo]mega"
    "|alpha|beta|epsilon|zeta|eta|iota|kappa|mu|nu|rho|tau|upsilon|chi"
)
FORMS = {
    "/": r"\frac{{{}}}{{{}}}",
    "sqrt": r"\sqrt{{{}}}",
    "abs": r"\left\lvert {}\right\rvert ",
    "log2": r"\log_2\left({}\right)",
    "log10": r"\log_{{10}}\left({}\right)",
}


def formula_tex(term: Term) -> str:
    kind, operands = term.kind, term.operands
    if kind == "number":
        return str(term)
    if kind in ("variable", "constant"):
        return _name(operands[0])
    texts = [formula_tex(operand) for operand in operands]
    if kind in FORMS:
        return FORMS[kind].format(*texts)
    if kind == "log" and len(texts) == 2:
        return rf"\log_{{{texts[1]}}}{_bracketed(texts[0])}"
    if kind in FUNCTIONS:
        return rf"\{kind}{_bracketed(', '.join(texts))}"
    if kind == "^":
        return f"{_bracketed(texts[0]) if term.brackets(0) else texts[0]}^{{{texts[1]}}}"
    for place, operand in enumerate(operands):
        if term.brackets(place) and operand.kind != "/":  # a fraction's bar groups it
            texts[place] = _bracketed(texts[place])
    if kind == "negative":
        return f"-{texts[0]}"
    if kind == "*":
        return (r" \cdot " if re.match(r"\d|\\frac", texts[1]) else " ").join(texts)
    return f" {kind} ".join(texts)


def _bracketed(text: str) -> str:
    return rf"\left({text}\right)"


def _name(name: str) -> str:
    """What follows `_`, and digits at the end, are a subscript."""
    stem, *rest = re.split(r"_|(?<=[^\d_])(?=\d+$)", name.strip("_"))
    subscript = f"_{{{','.join(map(_word, rest))}}}" if rest else ""
    return _word(stem) + subscript


def _word(word: str) -> str:
    if GREEK.fullmatch(word):
        return rf"\{word}"
    return word if len(word) == 1 or word.isdecimal() else rf"\mathrm{{{word}}}"
