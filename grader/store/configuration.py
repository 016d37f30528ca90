"""Read nbgrader's config files as nbgrader does, without the seconds that importing it takes."""

import os
import sys
from pathlib import Path

from jupyter_core.paths import jupyter_config_path
from traitlets.config.loader import Config, JSONFileConfigLoader, PyFileConfigLoader

from grader.errors import GraderError

CONFIG = "nbgrader_config.py"
LOADERS = {".py": PyFileConfigLoader, ".json": JSONFileConfigLoader}


def config_files(folder: Path) -> list[Path]:
    """The files that a command run in `folder` reads. A later one overrides an earlier one."""
    site = [Path(place) for place in reversed(jupyter_config_path())]
    stems = [place / name for name in ("jupyter_config", "nbgrader_config") for place in site]
    return [path for stem in (*stems, folder / CONFIG) for path in _forms(stem)]


def load_config(folder: Path) -> Config:
    if str(folder) not in sys.path:
        sys.path.append(str(folder))  # as in nbgrader, a config may import plug-ins beside it
    config = Config()
    _merge(config, config_files(folder))
    root = (folder / config.CourseDirectory.get("root", "")).resolve()
    if root != folder:
        _merge(config, _forms(root / CONFIG))
    for section in ("NbGrader", "Exchange"):  # where it used to be set, and still may be
        if "course_id" in config[section]:
            config.CourseDirectory.course_id = config[section].pop("course_id")
    return config


def _forms(stem: Path) -> list[Path]:
    return [path for suffix in LOADERS if (path := stem.with_suffix(suffix)).is_file()]


def _merge(config: Config, paths: list[Path]) -> None:
    for path in paths:
        try:
            config.merge(LOADERS[path.suffix](os.fspath(path)).load_config())
        except Exception as error:
            raise GraderError(f"{path} cannot be read: {error!r}") from error
