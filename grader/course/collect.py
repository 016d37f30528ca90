"""`nbgrader collect`, following no link: staff can read what a student's link may point to."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from nbgrader.exchange.default import ExchangeCollect
from nbgrader.utils import parse_utc

from grader.course.exchange import OverSite
from grader.store.clock import Clock
from grader.store.sharing import share_new_files

LEFT_OUT = "not_collected.txt"


class Collect(OverSite, ExchangeCollect):  # type: ignore[misc]
    action = "collect"

    def init_src(self) -> None:
        if self.coursedir.groupshared:
            share_new_files()
        super().init_src()
        # The attempts were chosen by their true times. `--update` compares them with nbgrader's
        # own reading of timestamp.txt, which takes most abbreviations for UTC.
        for record in self.src_records:
            record["timestamp"] = parse_utc(record["stamp"])

    def _path_to_record(self, path: str) -> dict[str, Any]:
        """nbgrader splits the name at each +, but a zone such as +03 has one of its own."""
        name = Path(path).name
        student, _, rest = name.rpartition(f"+{self.coursedir.assignment_id}+")
        stamp = rest.replace(" +", " \0").partition("+")[0].replace("\0", "+")
        moment = Clock.of(self.config).read(stamp)
        record = {"username": student, "filename": name, "stamp": stamp}
        return record | {"timestamp": parse_utc(moment or stamp)}

    def do_copy(self, src: str, dest: str, log: Any = None) -> None:
        with tempfile.TemporaryDirectory() as scratch:
            (plain := Path(scratch, "submission")).mkdir()
            if self.get_size(src) > 1000 * self.coursedir.max_dir_size:
                left_out = ["The submission is larger than CourseDirectory.max_dir_size."]
            else:
                left_out = list(_copy_plain(src, None, plain, "."))
            super().do_copy(plain, dest)
        for reason in left_out:
            self.log.warning("%s: %s", Path(src).name, reason)
        if left_out:
            Path(dest, LEFT_OUT).write_text("\n".join([*left_out, ""]), errors="replace")


def _copy_plain(name: str, parent: int | None, target: Path, shown: str) -> Iterator[str]:
    """Copy a file or folder, and yield a reason for each part that is left out.

    All is reached through descriptors, since its owner can swap it for a link at any moment.
    """
    try:
        descriptor = os.open(name, os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK, dir_fd=parent)
    except OSError:
        yield f"{shown} is a link or cannot be read, and was not collected."
        return
    with _closing(descriptor):
        mode = os.fstat(descriptor).st_mode
        if stat.S_ISDIR(mode):
            target.mkdir(exist_ok=True)
            for child in sorted(os.listdir(descriptor)):  # noqa: PTH208
                yield from _copy_plain(child, descriptor, target / child, f"{shown}/{child}")
        elif stat.S_ISREG(mode) and parent is not None:
            with open(descriptor, "rb", closefd=False) as source, target.open("wb") as copy:
                shutil.copyfileobj(source, copy)
        else:
            yield f"{shown} is not a plain file in a folder, and was not collected."


@contextmanager
def _closing(descriptor: int) -> Iterator[None]:
    try:
        yield
    finally:
        os.close(descriptor)
