"""The files that a submission's notebooks find beside them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.sandbox.host.session import Failure, Session


@dataclass
class WorkingFolder:
    """As in nbgrader, each notebook of a submission finds the files that the last one left."""

    files: dict[str, bytes]
    left_out: list[str] = field(default_factory=list)  # why files that belong here are missing

    def keep(self, notebook: str, session: Session) -> None:
        left = session.files(self.files)
        if isinstance(left, Failure):
            why = f"the files of {notebook}.ipynb were not passed on ({left.message})"
            self.left_out.append(why)
        else:
            self.files = left


def merged_files(own: Mapping[str, bytes], given: Mapping[str, bytes]) -> dict[str, bytes]:
    """The student's files and the course's. The course's win, also where one is a folder."""
    given_paths = {*map(PurePosixPath, given)} if own else set()
    given_folders = {folder for path in given_paths for folder in path.parents}

    def fits(path: PurePosixPath) -> bool:
        return path not in given_folders and given_paths.isdisjoint(path.parents)

    kept = {name: data for name, data in own.items() if fits(PurePosixPath(name))}
    return {**kept, **given}
