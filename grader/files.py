"""Writing files so that a kill or a full disk never leaves half of one."""

from pathlib import Path


def write(path: Path, content: str | bytes) -> None:
    """Replace `path` in one step. A link or a read-only file in its place is replaced too."""
    data = content.encode(errors="replace") if isinstance(content, str) else content
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{path.name}.part")
    draft.unlink(missing_ok=True)
    try:
        draft.write_bytes(data)
        draft.replace(path)
    except OSError:
        draft.unlink(missing_ok=True)
        raise
