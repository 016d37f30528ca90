"""Which exercises a student may practise, and whether an instructor's list makes sense."""

from datetime import datetime

from grader.authoring.loading import blaming, load
from grader.authoring.time_limits import under
from grader.course.site.periods import period_of
from grader.course.site.practice.variants import MOST_DRAWS, drawn, taken_numbers, varying_parts
from grader.errors import GraderError
from grader.store.folder import Course
from grader.store.settings import FILE

FEWEST_FREE = 10  # of `MOST_DRAWS`. With fewer, a student would at times be given none


def offered(course: Course, now: datetime) -> list[str]:
    opened = (x for x in course.settings.assignments.values() if x.has_opened(now))
    return list(dict.fromkeys(name for assignment in opened for name in assignment.practice))


def graded_in(course: Course, exercise: str, student: str, now: datetime) -> tuple[str, ...]:
    """The assignments that set the exercise, and whose solutions this student may not yet see."""
    return tuple(
        assignment.name
        for assignment in course.settings.assignments.values()
        if any(exercise in listed for listed in assignment.notebooks.values())
        and not _may_see_solutions(course, assignment.name, student, now)
    )


def _may_see_solutions(course: Course, assignment: str, student: str, now: datetime) -> bool:
    period = period_of(course, assignment, student)
    return period is not None and period.may_see_solutions(now)


def check_practice(course: Course) -> list[str]:
    """Refuse an exercise that cannot be practised. Returns warnings about those that run short.

    Those are no errors, as a late enrolment must not keep the site from starting.
    """
    warnings = []
    for assignment in course.settings.assignments.values():
        where = f"{course.root / FILE}: assignments.{assignment.name}.practice"
        for name in assignment.practice:
            file = course.question(name)
            with under(course.settings.limits), blaming(file):
                exercise = load(file)
                if not (exercise.parts and varying_parts(exercise)):
                    raise GraderError(
                        f"{where}: {name} has no part whose answer changes with its numbers, so "
                        "there is nothing new to practise on. Take it off the list, or give it "
                        "numbers that `vary`."
                    )
                taken, free = taken_numbers(course, exercise), 0
                for seed in range(MOST_DRAWS):
                    free += taken.allow(drawn(exercise, str(seed)))
                    if free == FEWEST_FREE:
                        break
                else:
                    warnings.append(
                        f"{where}: nearly every variant of {name} was issued, so students will "
                        "find few or none to practise on. Widen its `vary`."
                    )
    return warnings
