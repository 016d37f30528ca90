"""`nbgrader release_feedback`, where one student's page never keeps back another's."""

import glob
from pathlib import Path

from nbgrader.exchange.default import ExchangeReleaseFeedback
from nbgrader.utils import notebook_hash

from grader.course.exchange import OverSite
from grader.store.clock import SECRET


class ReleaseFeedback(OverSite, ExchangeReleaseFeedback):  # type: ignore[misc]
    action = "release_feedback"
    src_path: str

    def copy_files(self) -> None:
        failures = []
        for folder in map(Path, sorted(glob.glob(self.src_path))):  # noqa: PTH207
            if not ((folder / SECRET).is_file() and (folder / "timestamp.txt").is_file()):
                self.log.warning("Send %s yourself: that work came by no exchange.", folder)
                continue
            try:
                self._deliver(folder)
            except (OSError, ValueError) as error:
                failures.append(f"{folder}: {error}")
        if failures:
            self.fail("\n".join(["All feedback was released, except:", *failures]))

    def _deliver(self, folder: Path) -> None:
        self.src_path = glob.escape(str(folder))
        super().copy_files()
        secret = (folder / SECRET).read_text("utf-8")
        for page in folder.glob("*.html"):
            name = notebook_hash(secret=secret, notebook_id=page.stem)
            if (released := Path(self.dest_path, f"{name}.html")).exists():
                # It has our page's mode, which staff's umask may have closed to students.
                released.chmod(0o664 if self.coursedir.groupshared else 0o644)
