"""The HTML that stands around a student's in Formgrader."""

from grader.submissions.display import formulas

# Formgrader has no styles for what a cell holds, so a table's columns would run together.
STYLE = """
.student-work { overflow: auto; }
.student-work img { max-width: 100%; }
.student-work :is(th, td) { padding: .2em .6em; border: 1px solid #ddd; }
.student-work :is(table, details) { margin: .5em 0; }
.student-work summary { display: list-item; color: #666; cursor: pointer; }
.student-work pre { white-space: pre-wrap; }
.student-work math { padding: .2em 0; }
"""
_ONE_LINE = " ".join((STYLE + formulas.STYLE).split())

# Without `tex2jax_ignore`, Formgrader's MathJax would read every `$` that is left.
OPENING = f'<div class="student-work tex2jax_ignore"><style>{_ONE_LINE}</style>'
CLOSING = "</div>"
