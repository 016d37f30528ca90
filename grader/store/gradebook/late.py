"""How late a submission is, and whose policy applies: course.toml's, or an nbgrader plug-in's."""

from datetime import UTC, datetime, timedelta
from functools import cached_property
from typing import Any

from grader.store.folder import Course
from grader.store.gradebook.tables import Row

EPOCH = datetime(1970, 1, 1)  # SQLite keeps an interval as the time that long after this


class Lateness:
    def __init__(self, course: Course, assignment: Row) -> None:
        self.course, self.deadline = course, course.deadline(assignment["name"])
        self.due = self.deadline.due or _utc(assignment["duedate"])

    @property
    def matters(self) -> bool:
        """Whether the time of a submission can change its mark."""
        return bool(self.due and (self.deadline.percent_per_day or self._plugin))

    def penalty(self, submission: Row, score: float) -> float | None:
        """The points that a notebook with this score loses."""
        seconds = self.seconds(submission)
        if seconds <= 0:
            return None
        if self.deadline.percent_per_day:
            return round(score * self.deadline.share_lost(seconds), 6)
        if self._plugin is None:
            return None
        lost = self._plugin.late_submission_penalty(submission["student_id"], score, seconds)
        return None if lost is None else float(min(max(lost, 0), score))

    def seconds(self, submission: Row) -> float:
        handed_in, due = _utc(submission["timestamp"]), self.due_for(submission)
        return (handed_in - due).total_seconds() if handed_in and due else 0

    def is_open(self, submission: Row, now: datetime) -> bool:
        """Whether the student has a due date, and can still meet it."""
        due, grace = self.due_for(submission), timedelta(minutes=self.deadline.grace_minutes)
        return due is not None and now < due + grace

    def due_for(self, submission: Row) -> datetime | None:
        granted = submission["extension"] or timedelta()
        granted = granted - EPOCH if isinstance(granted, datetime) else granted
        due = self.due and self.due + granted
        if listed := self.deadline.extensions.get(submission["student_id"]):
            due = max(listed, due) if due and granted else listed  # each extension is a promise
        return due

    @cached_property
    def _plugin(self) -> Any:
        config = self.course.config
        if not any("Late" in section and config[section] for section in config):
            return None
        from nbgrader.plugins import LateSubmissionPlugin
        from nbgrader.preprocessors import AssignLatePenalties

        step = AssignLatePenalties(config=config)
        step.init_plugin()
        stock = step.plugin_class is LateSubmissionPlugin
        return None if stock and step.plugin_inst.penalty_method == "none" else step.plugin_inst


def _utc(moment: datetime | None) -> datetime | None:
    return moment and moment.replace(tzinfo=UTC)
