import pytest

from grader.reference.stopping import stop_early


@pytest.mark.parametrize(
    ("losses", "patience", "best", "seen"),
    [
        ([5, 4, 3], 1, 2, 3),
        ([5, 6, 1], 1, 0, 2),
        ([5, 6, 1, 2, 3, 0], 2, 2, 5),
        ([5, 5, 5, 1], 2, 0, 3),
        ([5, 9, 8, 7, 1], 3, 0, 4),
    ],
)
def test_it_stops_once_patience_steps_fail_to_beat_the_best(losses, patience, best, seen):
    assert stop_early(losses, patience) == (best, losses[:seen])
