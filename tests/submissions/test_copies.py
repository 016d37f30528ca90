"""A file that is there only under a copy's name."""

import pytest

from grader.submissions.copies import restore_names


@pytest.mark.parametrize(
    ("copy", "code", "name"),
    [
        ("helpers-1.py", "import os, helpers as h", "helpers.py"),
        ("helpers (1).py", "from helpers import f", "helpers.py"),
        ("helpers(2)-1.py", "%run helpers.py", "helpers.py"),
        ("lib/tools-Copy1.py", "from lib import (\n    a,\n    tools,\n)", "lib/tools.py"),
        ("data (2).csv", "open('./data.csv')", "data.csv"),
        ("train-12.csv", "[open(f'{x}.csv') for x in ['train']]", "train.csv"),
        ("fold-1-1.csv", "open('fold-1.csv')", "fold-1.csv"),
        ("данные copy.tar.gz", "!tar xf данные.tar.gz", "данные.tar.gz"),
    ],
)
def test_a_copy_stands_for_the_file_that_the_code_asks_for(copy, code, name):
    restored = restore_names({copy: b"x"}, {}, [code])
    assert restored.files == {name: b"x"}
    assert restored.notices == [f"{copy} was taken to be {name}."]


@pytest.mark.parametrize(
    ("own", "given", "code"),
    [
        (["data-1.csv"], [], "data = open('data-1.csv')"),
        (["data-1.csv"], [], "open('mydata.csv')"),
        (["data-2019.csv"], [], "open('data.csv')"),
        (["data-1.csv", "data.csv"], [], "open('data.csv')"),
        (["data-1.csv"], ["data.csv"], "open('data.csv')"),
        (["data-1", "data/a.csv"], [], "os.listdir('data')"),
    ],
)
def test_a_file_that_is_present_or_not_asked_for_is_left_alone(own, given, code):
    restored = restore_names(dict.fromkeys(own, b""), dict.fromkeys(given, b""), [code])
    assert (restored.files, restored.ambiguous) == ({}, [])


def test_a_module_may_be_the_one_that_asks():
    own = {"a-1.py": b"import b", "b-1.py": b""}
    assert restore_names(own, {}, ["import a"]).files.keys() == {"a.py", "b.py"}
