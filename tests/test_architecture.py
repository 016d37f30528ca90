import re
from pathlib import Path

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "grader"
PAGE = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")


def missing(modules):
    paths = {name: PACKAGE.joinpath(*name.split(".")) for name in modules}
    return [
        name
        for name, path in paths.items()
        if not (path.with_suffix(".py").is_file() or (path / "__init__.py").is_file())
    ]


def test_every_dotted_module_on_the_page_exists():
    # A row's last cell is relative to its table's package, and a capital starts a class.
    names = re.findall(r"`([a-z_]+(?:\.[a-z_]+)+)(?:\.[A-Z]\w+)?`(?! \|$)", PAGE, re.MULTILINE)
    modules = {name for name in names if not name.endswith((".toml", ".json"))}
    assert "grading.call" in modules
    assert missing(modules) == []


def test_every_row_of_the_map_names_a_module_of_its_package():
    tables = re.findall(r"\| In `(\w+)` \|\n\|---\|---\|\n((?:\|.*\n)+)", PAGE)
    modules = [
        f"{package}.{row.split('|')[-2].strip(' `')}"
        for package, rows in tables
        for row in rows.splitlines()
    ]
    assert "store.gradebook.late" in modules
    assert missing(modules) == []
