import pytest

from grader.sandbox.host import Sandbox, why_unconfined
from grader.sandbox.host.launch import _font_cache
from grader.sandbox.limits import Limits


@pytest.mark.skipif(bool(why_unconfined()), reason="this system cannot confine")
def test_a_hidden_folder_is_carved_out_of_a_readable_one(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path))
    readable = _font_cache(tmp_path)
    (readable / "fontlist-v0.json").touch()
    course = readable / "courses" / "trees"
    course.mkdir(parents=True)
    (course / "answers").touch()
    (course.parent / "notice").touch()
    (readable / "shortcut").symlink_to(course)
    with Sandbox(Limits(), hidden=[course]) as sandbox, sandbox.session() as session:
        assert session.run(f"open('{course.parent}/notice')", keep_going=True).failures == []
        code = f"import os\nos.listdir('{course}')\nopen('{readable}/shortcut/answers')"
        assert [f.lack.kind for f in session.run(code, keep_going=True).failures] == ["refusal"] * 2
