from grader.judge.results import AdjustedResult, Entry


def standing(student, score, *, name="", status="graded", waiting=False, penalty=0.0):
    """A student's marks out of 10."""
    entries = {("tasks", "q_text"): Entry(10, score, None, 0, waiting, "")}
    return AdjustedResult({"student": student, "status": status}, name, entries, {"tasks": penalty})
