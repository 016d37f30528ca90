"""What a student of the tiny course does, and what they then read."""

import html
import re

from grader.course.feedback import write_feedback
from grader.notebooks.cells import dumps
from grader.store.folder import Course
from grader.store.results import ResultStore

WEEK = "/assignments/week1"
MEDIAN = "import statistics\ndef mean(values):\n    return statistics.median(values)"


def work(course, **answers):
    """The solved notebook. Each keyword is how an answer cell starts, with that cell's new code."""
    notebook = course.notebook("work", assignment="week1")
    for start, code in answers.items():
        pattern = rf"(?m)^(def )?{start}\b"
        [cell] = (x for x in notebook["cells"] if _is_answer(x) and re.search(pattern, x["source"]))
        cell["source"] = code
    return dumps(notebook)


def _is_answer(cell):
    return cell["metadata"].get("nbgrader", {}).get("solution")


def upload(client, content, name="work.ipynb", path=WEEK, **fields):
    reply = client.submit(f"{path}/attempts", fields, files=[("files", (name, content))])
    return _receipt(client, reply)


def confirm(client, number):
    return _receipt(client, client.submit(f"{WEEK}/attempts/{number}/confirm"))


def _receipt(client, reply):
    """The reply, once it no longer says that the receipt will follow."""
    while 'data-outcome="waiting"' in reply.text:
        reply = client.get(reply.url.removeprefix(client.url))
    return reply


def said(reply):
    """A page's words."""
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", reply.text)).split())


def release(course, assignment="week1", **choices):
    store = ResultStore(Course(course.root), assignment)
    write_feedback(store, store.ledger, **{"release": True, **choices})
