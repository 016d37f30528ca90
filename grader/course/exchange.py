"""Hand each student their own variant of an assignment through nbgrader's exchange.

This file stands alone and holds no answers. Put a copy, as personal_exchange.py, where students'
Python finds it, and add this to their nbgrader_config.py:

    c.ExchangeFactory.fetch_assignment = "personal_exchange.Fetch"
"""

import hashlib
import json
import os
import shutil
import struct
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar

import nbformat
from jupyter_core.paths import jupyter_config_path
from nbgrader.exchange import ExchangeError, ExchangeFactory
from nbgrader.exchange.default import Exchange, ExchangeFetchAssignment, ExchangeReleaseAssignment
from nbgrader.utils import get_username
from traitlets.config.loader import Config, JSONFileConfigLoader, PyFileConfigLoader
from traitlets.utils.importstring import import_item

OUR_MODULES = ("grader.course.", "personal_exchange.")
NOTICE = "You are not on the roster - ask your instructor.ipynb"


class OverSite:
    """A base for our exchange plug-ins, which must not undo the one that the site configured.

    A course's config overrides the site's, so each plug-in looks up the site's class. If that is
    derived from nbgrader's folder exchange, the two are combined. If it is an exchange of another
    kind, such as ngshare, it is used in place of ours.
    """

    action: ClassVar[str]  # its setting in ExchangeFactory

    def __new__(cls, *args: Any, **options: Any) -> Any:
        root = options["coursedir"].root if options.get("coursedir") else "."
        site = _displaced(cls.action, Path(root))
        if site is None or issubclass(cls, site):
            chosen = cls
        elif issubclass(site, cls):
            chosen = site
        elif issubclass(site, Exchange):
            chosen = type(cls.__name__, (cls, site), {})
        else:
            return cls.giving_way(site)(*args, **options)
        return super(OverSite, chosen).__new__(chosen, *args, **options)

    @classmethod
    def giving_way(cls, site: type) -> type:
        return site


class Release(OverSite, ExchangeReleaseAssignment):  # type: ignore[misc]
    action = "release_assignment"

    @classmethod
    def giving_way(cls, site: type) -> type:
        return type(site.__name__, (_SharedVariantOnly, site), {})

    def copy_files(self) -> None:
        variants, personal = self._variants(), _personal(self)
        if variants:  # first, so that nobody can fetch the shared variant meanwhile
            for folder in (personal.parent, personal):
                self.ensure_directory(folder, 0o711 | self._staff)  # nobody can list the class
        super().copy_files()
        if not variants:
            shutil.rmtree(personal, ignore_errors=True)
            return
        for earlier in personal.iterdir():
            if earlier.is_symlink():
                earlier.unlink()
            else:
                shutil.rmtree(earlier)
        for folder in variants:
            self._hand_out(folder, personal / _hidden(folder.name))

    @property
    def _staff(self) -> int:
        return 0o2070 if self.coursedir.groupshared else 0

    def _variants(self) -> list[Path]:
        """Each student's folder. The shared variant in its place would get their work held."""
        root, name, issued = Path(self.coursedir.root), self.coursedir.assignment_id, _issued(self)
        if issued.get("groups") and not issued.get("students"):
            self.fail(f"No student is in a group. Run `grader variants {name} --roster FILE`.")
        folders = [root / "variants" / name / student for student in issued.get("students", ())]
        if not all(any(folder.glob("*.ipynb")) for folder in folders):
            self.fail(f"variants/{name} lacks notebooks. Run `grader build {name}`.")
        return folders

    def _hand_out(self, variant: Path, place: Path) -> None:
        # The access list goes on an outer folder. On the one that is fetched, it would be copied
        # on into the submission and shut staff out of that.
        outer = place.with_suffix(".private")
        self.ensure_directory(outer, 0o711 | self._staff)
        _admit_only(variant.name, outer, group=self.coursedir.groupshared)
        copy = shutil.copytree(self.dest_path, outer / "files")  # for the data files
        for notebook in variant.glob("*.ipynb"):
            if (copy / notebook.name).exists():
                shutil.copyfile(notebook, copy / notebook.name)
        self.set_perms(copy, fileperms=0o644 | self._staff & 0o060, dirperms=0o755 | self._staff)
        place.symlink_to(copy.relative_to(place.parent))


class _SharedVariantOnly:
    def start(self: Any) -> Any:
        issued, name = _issued(self), self.coursedir.assignment_id
        if issued.get("students") or issued.get("groups"):
            self.fail(
                "This site's exchange gives everybody the same files, but students have their own "
                f"variants of {name}. Hand out the folders in variants/{name} by other means."
            )
        return super().start()  # type: ignore[misc]


class Fetch(OverSite, ExchangeFetchAssignment):  # type: ignore[misc]
    action = "fetch_assignment"

    def init_src(self) -> None:
        super().init_src()
        if not _personal(self).is_dir():
            return
        student = self.coursedir.student_id
        student = get_username() if student == "*" else student
        self.src_path = str(_personal(self) / _hidden(student))
        if not os.path.lexists(self.src_path):
            self._tell(f"No variant was issued to {student}. Ask your instructor to add you.")
        if not os.access(self.src_path, os.R_OK):
            self.fail(f"Only the account {student} can fetch the variant issued to {student}.")

    def _tell(self, message: str) -> None:
        """The Assignment List drops the errors of a fetch, but shows the notebooks it brought."""
        if isinstance(self.parent, ExchangeFactory):  # a command is the parent otherwise
            with suppress(ExchangeError, FileExistsError):
                self.init_dest()
                folder = Path(self.dest_path)
                folder.mkdir(parents=True)
                text = f"{message}\n\nThen delete the folder `{folder.name}` and fetch again."
                cells = [nbformat.v4.new_markdown_cell(text)]
                nbformat.write(nbformat.v4.new_notebook(cells=cells), folder / NOTICE)
        self.fail(message)


def _issued(exchange: Any) -> dict[str, Any]:
    path = Path(exchange.coursedir.root, "issued", f"{exchange.coursedir.assignment_id}.json")
    issued: dict[str, Any] = json.loads(path.read_bytes()) if path.exists() else {}
    return issued


def _personal(exchange: Any) -> Path:
    return Path(exchange.course_path, "personal", exchange.coursedir.assignment_id)


def _hidden(student: str) -> str:
    return hashlib.sha256(student.encode()).hexdigest()


def _admit_only(student: str, folder: Path, *, group: bool) -> None:
    """Close `folder` to other students, if this one has an account and the disk has access lists.

    Unlike a change of owner, a POSIX access list needs no privilege. See acl(5).
    """
    import pwd  # not on Windows, where nbgrader imports its plug-ins all the same

    owner, named_user, owning_group, mask, others, no_id = 0x01, 0x02, 0x04, 0x10, 0x20, 2**32 - 1
    with suppress(KeyError, OSError, AttributeError):
        entries = [
            (owner, 0o7, no_id),
            (named_user, 0o1, pwd.getpwnam(student).pw_uid),
            (owning_group, 0o7 if group else 0, no_id),
            (mask, 0o7, no_id),
            (others, 0, no_id),
        ]
        packed = struct.pack("<I", 2) + b"".join(struct.pack("<HHI", *x) for x in entries)
        os.setxattr(folder, "system.posix_acl_access", packed)


class _WithoutOurs(Config):
    def __setitem__(self, key: str, value: Any) -> None:
        if not str(value).startswith(OUR_MODULES):
            super().__setitem__(key, value)


class _LoaderWithoutOurs(PyFileConfigLoader):
    def clear(self) -> None:
        self.config = Config()
        self.config["ExchangeFactory"] = _WithoutOurs()


def _displaced(action: str, root: Path) -> Any:
    """The class that the config files would name for `action`, were it not for our lines."""
    site = [Path(place) for place in reversed(jupyter_config_path())]
    stems = [place / "jupyter_config" for place in site]
    stems += [place / "nbgrader_config" for place in (*site, Path.cwd(), root)]
    named = _WithoutOurs()
    for stem in stems:
        for loader, suffix in ((_LoaderWithoutOurs, ".py"), (JSONFileConfigLoader, ".json")):
            with suppress(Exception):  # nbgrader has reported a faulty file, and dropped it too
                factory = loader(f"{stem}{suffix}").load_config().ExchangeFactory
                if action in factory:
                    named[action] = factory[action]
    found = named.get(action)
    return import_item(found) if isinstance(found, str) else found
