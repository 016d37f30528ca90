"""Results as grading would leave them, built from the few facts that a test cares about."""

from grader.judge.results import FORMAT, AdjustedResult, Entry, marked, summed


def mark(verdict, message="", *, points=1.0, **more):
    return {**marked(verdict, points, message), **more}


def entry(max_score=0.0, *, auto=None, manual=None, extra=0.0, waiting=False, comment=""):
    return Entry(max_score, auto, manual, extra, waiting, comment)


def essay(text, question="q", notebook="tasks"):
    place = {"notebook": notebook, "cell": f"{question}_text", "question": question}
    return {**place, "prompt": "Explain.", "max_score": 4.0, "text": text}


def standing(questions=None, *, name="", entries=None, penalties=None, notebooks=None, **fields):
    """`questions` holds each one's marks by part. `entries` are cells of the notebook `tasks`."""
    marks = {
        q: summed(parts, f"Title of {q}", (notebooks or {}).get(q, "tasks"), f"{q}_check")
        for q, parts in (questions or {}).items()
    }
    result = {
        "format": FORMAT,
        "student": "s1",
        "assignment": "hw",
        "status": "graded",
        "notices": [],
        "questions": marks,
        "written": [],
        "variant": "A",
        "timestamp": None,
        "content": "",
        "fingerprint": "",
        **fields,
    }
    book = {
        (x["notebook"], x["cell"]): entry(x["max_score"], auto=x["score"]) for x in marks.values()
    }
    book |= {("tasks", cell): x for cell, x in (entries or {}).items()}
    return AdjustedResult(result, name, book, penalties or {})
