"""One submission in, one result out. docs/python.md describes the names that are exported."""

from grader.grading.assignment import Assignment
from grader.grading.call import Grader, grade
from grader.grading.records import Assessment, Reason

__all__ = ["Assessment", "Assignment", "Grader", "Reason", "grade"]
