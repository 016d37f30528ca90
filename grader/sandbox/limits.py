"""What one notebook may use. `[limits]` in course.toml sets these by name."""

from dataclasses import dataclass

MB = 1 << 20


@dataclass(frozen=True)
class Limits:
    """Seconds are CPU time, so that load on the machine moves no mark."""

    cell_seconds: float = 30
    call_seconds: float = 3
    notebook_seconds: float = 600
    memory_mb: int = 2048
    disk_mb: int = 256
    processes: int = 64
    output_kb: int = 1024
