"""The files that a submission's notebooks find beside them."""

from dataclasses import dataclass, field
from pathlib import PurePosixPath

from grader.grading.assignment import Assignment, Job
from grader.notebooks.cells import bare, dumps, notebook
from grader.sandbox.host.session import Failure, Session


@dataclass
class Folder:
    """A submission's working folder. As in nbgrader, each notebook finds what the last one left."""

    files: dict[str, bytes]
    obstacles: list[str] = field(default_factory=list)

    def keep(self, name: str, session: Session) -> None:
        left = session.files(self.files)
        if isinstance(left, Failure):
            self.obstacles.append(f"the files of {name}.ipynb were not passed on ({left.message})")
        else:
            self.files = left


def folder_for(paper: Assignment, job: Job) -> Folder:
    """The notebooks are there too if any code speaks of one, as `%run other.ipynb` does."""
    files = _beside(job.files, paper) | paper.files
    if paper.syllabus:
        return Folder(files)
    code = (x.source for cells in job.notebooks.values() for x in cells if x.kind == "code")
    tests = (x.get("whole", "") for cells in paper.issued.values() for x in cells)
    if any("ipynb" in text for text in (*code, *tests)):
        for name, cells in job.notebooks.items():
            copies = [bare(x.kind, x.source, f"cell-{n}") for n, x in enumerate(cells)]
            files[f"{name}.ipynb"] = dumps(notebook(copies)).encode()
    return Folder(files)


def _beside(own: dict[str, bytes], paper: Assignment) -> dict[str, bytes]:
    """The student's files, less any that would be both a file and a folder beside the course's."""
    theirs = {*map(PurePosixPath, paper.files)} if own else set()
    folders = {folder for path in theirs for folder in path.parents}
    return {
        name: data
        for name, data in own.items()
        if (path := PurePosixPath(name)) not in folders and theirs.isdisjoint(path.parents)
    }
