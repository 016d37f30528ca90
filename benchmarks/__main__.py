"""`python -m benchmarks [SECTION ...]` prints the figures of docs/performance.md as Markdown."""

import compileall
import json
import shutil
import statistics
import sys
import tempfile
from collections.abc import Callable
from functools import cached_property
from pathlib import Path

import grader
from benchmarks import courses, serving
from benchmarks.courses import student
from benchmarks.measure import Cost, median, run
from grader.grading.workers.pools import cores

CLASS, LARGE, PEER, OTTER = 500, 5000, 30, 10
RUSH, RUSH_SECONDS, SINGLES, KILLS = 300, 60, 10, 20
SUM = "import numpy as np\ndef f{0}(x):\n    return np.arange(x).sum() + {0}"
LOOP = "def f(n):\n    return sum(i * i % 7 for i in range(n))"
SMALL = {f"f{n}": (SUM.format(n), [f"assert f{n}(5) == {10 + n}"]) for n in range(5)}
HEAVY = {"f": (LOOP, ["assert f(70_000_000) == 140_000_000"])}


class Bench:
    """Every run starts from a fresh copy of a built course, so no result is ever reused."""

    def __init__(self, scratch: Path) -> None:
        self.scratch = scratch

    def copy(self, course: Path) -> Path:
        return Path(shutil.copytree(course, tempfile.mkdtemp(dir=self.scratch), dirs_exist_ok=True))

    @cached_property
    def ours(self) -> Path:
        root = self.scratch / "ours"
        self.init = run(self.scratch, "grader", "init", root)
        with (root / "course.toml").open("a") as settings:
            settings.write(courses.TASKS_ALONE)
        run(root, "grader", "build", "tasks")
        return root

    def theirs(self, *, light: bool = False) -> Path:
        root = self.scratch / ("light" if light else "theirs")
        questions = {q: ("pass", tests) for q, tests in courses.peer_tests(light=light).items()}
        return root if root.exists() else courses.ordinary_course(root, "tasks", questions)

    def grade_tasks(self, program: str, size: int, *, light: bool = False) -> tuple[Cost, Path]:
        root = self.copy(self.ours if program == "grader" else self.theirs(light=light))
        courses.hand_in_tasks(root, size)
        return run(root, program, "autograde", "tasks"), root

    def cold(self, program: str) -> Cost:
        return median([self.grade_tasks(program, 1)[0] for _ in range(3)])

    @cached_property
    def stock(self) -> tuple[Cost, Cost]:
        """nbgrader on one submission, and on `PEER` of them."""
        return self.cold("nbgrader"), self.grade_tasks("nbgrader", PEER)[0]

    @cached_property
    def stock_each(self) -> Cost:
        return self.stock[1].each_further(self.stock[0], PEER)

    @cached_property
    def one(self) -> Cost:
        return self.cold("grader")

    @cached_property
    def whole(self) -> tuple[Cost, Path]:
        return self.grade_tasks("grader", CLASS)

    def tasks(self) -> None:
        (first, thirty), (whole, root) = self.stock, self.whole
        each, theirs = whole.each_further(self.one, CLASS), self.stock_each
        otter = self._otter()
        projected = first.wall + (CLASS - 1) * theirs.wall
        _expect_mistakes(root, "tasks")
        table("`tasks.ipynb`", "grader", "nbgrader", "Otter", "nbgrader ÷ grader")
        row("CPU, each further submission", each.cpu, theirs.cpu, otter.cpu)
        row("Wall, each further submission", each.wall, theirs.wall, otter.wall)
        row(f"Wall, class of {CLASS} (peers projected)", whole.wall, projected, CLASS * otter.wall)
        row("Wall, one submission from a cold start", self.one.wall, first.wall, otter.wall)
        row("CPU, fixed start-up cost", self.one.cpu - each.cpu, first.cpu - theirs.cpu, None)
        helps = [
            median([run(root, x, "--help") for _ in range(5)]).wall
            for x in ("grader", "nbgrader", "otter")
        ]
        row("Wall, `--help`", *helps)
        cells("Peak memory", *(f"{x.memory:.0f} MB" for x in (whole, thirty, otter)), "")
        again = median([run(root, "grader", "autograde", "tasks") for _ in range(3)])
        share = again.wall / self.one.wall
        print(f"\n- The unchanged class again: {seconds(again.wall)}, {share:.2f} of a cold start.")
        one, many = (self.grade_tasks("nbgrader", size, light=True)[0] for size in (1, PEER))
        light = many.each_further(one, PEER).cpu
        print(
            f"- nbgrader with light checks: {seconds(light)} of CPU, {light / each.cpu:.1f} × ours."
        )
        looping = self.copy(self.ours)
        courses.hand_in_loop(looping)
        loop = run(looping, "grader", "autograde", "tasks")
        print(f"- One submission whose `gini` never returns: {seconds(loop.wall)}.")

    def _otter(self) -> Cost:
        """`otter run` grades one submission a process; its batch mode needs Docker."""
        root = self.copy(self.theirs())
        autograder = courses.otter_autograder(root)
        courses.hand_in_tasks(root, OTTER)
        total = Cost(0, 0)
        for number in range(OTTER):
            work = root / "submitted" / student(number) / "tasks" / "tasks.ipynb"
            total += run(root, "otter", "run", "-a", autograder, "-o", work.parent, work)
        tests = json.loads(
            (root / "submitted" / student(0) / "tasks" / "results.json").read_text()
        )["tests"]
        assert all(x.get("score") == x.get("max_score") for x in tests) and len(tests) > 3, (
            "Otter did not run the checks"
        )
        return Cost(total.cpu / OTTER, total.wall / OTTER, total.memory)

    def scale(self) -> None:
        table("Submissions", "CPU each", "Wall each", "Peak memory")
        for size, cost in ((CLASS, self.whole[0]), (LARGE, self.grade_tasks("grader", LARGE)[0])):
            cells(
                f"{size:,}",
                seconds(cost.cpu / size),
                seconds(cost.wall / size),
                f"{cost.memory:.0f} MB",
            )

    def course(self) -> None:
        """The whole of `trees` with a variant for each student, and the commands around it."""
        timed = [self._term(size) for size in (1, 30, CLASS)]
        table("`trees`, a variant each: wall time", "30 students", f"{CLASS} students")
        for command in timed[0]:
            cells(f"`grader {command}`", *(seconds(costs[command].wall) for costs in timed[1:]))
        each = timed[2]["autograde"].each_further(timed[0]["autograde"], CLASS).cpu
        stock = self.stock[0].wall + 24 * self.stock_each.wall
        ratio = self.stock_each.cpu / each
        print(f"\n- CPU for each further submission: {seconds(each)}.")
        print(f"- nbgrader on `tasks.ipynb` alone takes {ratio:.1f} × that.")
        print(f"- nbgrader grades 25 submissions in {seconds(stock)}.")
        print(f"- `grader init` takes {seconds(self.init.wall)}.")

    def _term(self, size: int) -> dict[str, Cost]:
        root = self.copy(self.ours)
        costs = {
            "variants": run(
                root, "grader", "variants", "trees", "--roster", courses.roster(root, size)
            )
        }
        costs["build"] = run(root, "grader", "build", "trees")
        courses.hand_in(root, "trees", size)
        costs["import"] = run(root, "grader", "import", "trees", courses.download(root, "trees"))
        for command in ("autograde", "feedback", "report", "export"):
            costs[command] = run(root, "grader", command, "trees")
        if size > 2:
            _expect_mistakes(root, "trees")
        return costs

    def bank(self) -> None:
        table("Assignment", "`grader verify`, wall", "CPU, each further submission of 100")
        for name in ("trees", "neighbours", "ensembles", "estimators"):
            costs = []
            for size in (1, 100):
                root = self.copy(self.ours)
                courses.hand_in(root, name, size)
                costs.append(run(root, "grader", "autograde", name))
            _expect_mistakes(root, name)
            verify = run(root, "grader", "verify", name)
            cells(
                f"`{name}`", seconds(verify.wall), seconds(costs[1].each_further(costs[0], 100).cpu)
            )

    def serve(self) -> None:
        """Uploads of `trees` over HTTP, with a variant for each student."""
        peers = {
            "stock, on one `tasks.ipynb` alone": self.cold("nbgrader"),
            "with our plug-ins, on one `trees`": median([self._plugged_in() for _ in range(3)]),
        }
        site = serving.Site(self.copy(self.ours), SINGLES + RUSH, "trees")
        with site.running():
            first, *singles = map(site.upload_and_wait, site.students[:SINGLES])
            timings, memory = serving.rush(site, site.students[SINGLES:], RUSH_SECONDS)
        site.check()
        _expect_mistakes(site.root, "trees")
        table("From sending `trees`", "Median", "95th percentile")
        for name, timed in (("Alone", singles), (f"{RUSH} in {RUSH_SECONDS} s", timings)):
            cells(f"{name}: acknowledged", *_percentiles([x.acknowledged for x in timed]))
            cells(f"{name}: result", *_percentiles([x.result for x in timed]))
        alone = statistics.median(x.result for x in singles)
        print()
        for peer, cost in peers.items():
            share = f"One upload gets its result in {alone / cost.wall:.3f} of that"
            print(f"- `nbgrader autograde`, {peer}: {seconds(cost.wall)}. {share}.")
        print(f"- The first upload after a start: {seconds(first.result)}.")
        quarters = ", ".join(f"{x:.0f}" for x in memory)
        print(f"- All {RUSH} were kept and graded. Peak MB in each quarter of that: {quarters}.")

    def _plugged_in(self) -> Cost:
        root = self.copy(self.ours)
        courses.hand_in(root, "trees", 1)
        cost = run(root, "nbgrader", "autograde", "trees")
        assert (root / "autograded" / student(0) / "trees" / "results.json").exists()
        return cost

    def kills(self) -> None:
        site = serving.Site(self.copy(self.ours), RUSH, "trees")
        busy = serving.kill_run(site, KILLS, RUSH_SECONDS)
        _expect_mistakes(site.root, "trees")
        print(
            f"\n- Killed {KILLS} times, {busy} of them with uploads waiting: all "
            f"{len(site.acknowledged)} acknowledged uploads are there, and the marks equal those "
            "of `grader autograde --force`."
        )

    def ordinary(self) -> None:
        def grade(name: str, questions: courses.Questions, size: int, *command: str) -> Cost:
            if not (self.scratch / name).exists():
                courses.ordinary_course(self.scratch / name, name, questions)
            root = self.copy(self.scratch / name)
            courses.ordinary_class(
                root, name, {q: code for q, (code, _) in questions.items()}, size
            )
            return run(root, command[0], "autograde", name, *command[1:])

        small = [
            grade("small", SMALL, size, program).each_further(
                grade("small", SMALL, 1, program), size
            )
            for program, size in (("grader", 200), ("nbgrader", PEER))
        ]
        stock = grade("heavy", HEAVY, 8, "nbgrader")
        table("Ordinary notebooks", "grader", "nbgrader", "nbgrader ÷ grader")
        row("Small: CPU, each further submission", small[0].cpu, small[1].cpu)
        for jobs in sorted({1, cores()}):
            ours = grade("heavy", HEAVY, 8, "grader", "--jobs", str(jobs))
            row(f"Compute-heavy: wall for 8, `--jobs {jobs}`", ours.wall, stock.wall)


def _expect_mistakes(root: Path, assignment: str) -> None:
    """A fast run means nothing unless it marked the class rightly."""
    lost = 0
    paths = sorted(root.glob(f"autograded/*/{assignment}/results.json"))
    for number, path in enumerate(paths):
        result = json.loads(path.read_bytes())
        full = all(x["score"] == x["max_score"] for x in result["questions"].values())
        assert result["status"] == "graded" and (full or number % 3 == 2), path
        lost += not full
    assert lost > len(paths) / 4, f"only {lost} of {len(paths)} lost marks"


def _percentiles(times: list[float]) -> tuple[str, str]:
    twentieths = statistics.quantiles(times, n=20, method="inclusive")
    return seconds(twentieths[9]), seconds(twentieths[18])


def seconds(value: float) -> str:
    return f"{value * 1000:.0f} ms" if value < 1 else f"{value:,.{int(value < 100)}f} s"


def cells(*texts: str) -> None:
    print(f"| {' | '.join(texts)} |", flush=True)


def table(*headings: str) -> None:
    print()
    cells(*headings)
    cells("---", *["--:"] * (len(headings) - 1))


def row(name: str, *times: float | None) -> None:
    assert times[0] and times[1]
    cells(name, *("" if x is None else seconds(x) for x in times), f"{times[1] / times[0]:.1f}")


def main() -> None:
    compileall.compile_dir(Path(grader.__file__).parent, quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch))
        every: list[Callable[[], None]] = [
            bench.tasks,
            bench.course,
            bench.scale,
            bench.bank,
            bench.ordinary,
            bench.serve,
            bench.kills,
        ]
        sections = {section.__name__: section for section in every}
        if unknown := set(sys.argv[1:]) - sections.keys():
            sys.exit(f"There is no section {unknown.pop()}. Choose from {', '.join(sections)}.")
        print(f"{cores()} cores, Python {sys.version.split()[0]}")
        for name in sys.argv[1:] or sections:
            sections[name]()


if __name__ == "__main__":
    main()
