"""The files of a download, which is a zip or a folder, listed within limits."""

from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import islice
from pathlib import Path

from grader.errors import GraderError
from grader.submissions.walking import BadZip, DamagedZip, File, UnreadableFile, members, walk

__all__ = ["File", "UnreadableFile", "open_download"]

MAX_ENTRIES = 100_000
MAX_UNPACKED_GB = 50


@contextmanager
def open_download(source: Path) -> Iterator[list[File]]:
    """Every file of a zip or folder, in order of name. One that is past a limit is refused."""
    with ExitStack() as stack:
        try:
            if source.is_dir():
                entries = walk(source)
            else:
                entries = members(stack.enter_context(source.open("rb")))
            files = list(islice(entries, MAX_ENTRIES + 1))
        except OSError as error:
            raise GraderError(f"Cannot read {source}: {error.strerror}. Check the path.") from error
        except DamagedZip as error:
            raise GraderError(
                f"{source} is neither a folder nor a whole zip file. Download it again."
            ) from error
        except BadZip as cause:
            raise GraderError(
                f"{source} {cause}, so nothing was imported. Download it again, or unpack it and "
                "import the folder."
            ) from cause
        if len(files) > MAX_ENTRIES:
            raise _too_large(source, f"{MAX_ENTRIES:,} files")
        if sum(file.size for file in files) > MAX_UNPACKED_GB * 2**30:
            raise _too_large(source, f"{MAX_UNPACKED_GB} GB unpacked")
        yield sorted(files, key=lambda file: file.parts)


def _too_large(source: Path, limit: str) -> GraderError:
    return GraderError(f"{source} is over the limit of {limit}. Import it in several parts.")
