"""Search again for the cases of bundled questions: those named, or all that have changed."""

import sys

from grader import files
from grader.authoring.loading import QuestionFile, bank, blaming, find, load
from grader.grading.workers.pools import spread
from grader.judge.cases.bundled import bundled, path_of, text_of
from grader.judge.cases.selection import select_cases


def selected(_: None, file: QuestionFile) -> str:
    with blaming(file):
        return text_of(file, select_cases(load(file)))


def main(names: list[str]) -> None:
    questions = [find(name) for name in names or bank()]
    work = ((x.name, x) for x in questions if load(x).tasks and (names or not bundled(x)))
    for name, text in spread(selected, None, work):
        files.write(path_of(name), text)
        print(f"Selected the cases of {name}.")


if __name__ == "__main__":
    main(sys.argv[1:])
