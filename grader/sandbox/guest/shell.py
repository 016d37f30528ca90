"""IPython as a notebook sees it, run one top-level statement at a time."""
# mypy: allow-untyped-calls

import ast
import builtins
import getpass
import inspect
import linecache
import re
import shutil
import subprocess
import sys
from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any, NoReturn

from ipykernel.zmqshell import KernelMagics
from IPython.core.displayhook import DisplayHook
from IPython.core.displaypub import DisplayPublisher
from IPython.core.interactiveshell import ExecutionInfo, ExecutionResult, InteractiveShell
from IPython.extensions.storemagic import StoreMagics
from IPython.external.pickleshare import PickleShareDB
from IPython.utils.text import SList
from traitlets.config import Config

from grader.sandbox.guest.capture import Capture
from grader.sandbox.guest.jupyter import Kernel, NotebookLoop
from grader.sandbox.guest.lacks import NoInput, asked_to_install, is_newer_python
from grader.sandbox.guest.tracebacks import CELL_PREFIX
from grader.sandbox.guest.watch import watch
from grader.sandbox.outcomes import Lack
from grader.student.bans import BanWatch

NOT_RUN = 126, 127  # a shell's status for a program that it may not run, or cannot find

capture = Capture()

_BLANK_LINES = re.compile(r"(?:[ \t]*\n)*")
_INSTALL = re.compile(
    r"(?:\b(?:pip3?|conda|mamba|micromamba|apt|apt-get)\b[^;&|]* install|uv add)\b"
)
_LONE_COMMAND = re.compile(r"\s*(\w+)(?: .*)?\s*")


class ResultHook(DisplayHook):
    def __call__(self, result: object = None) -> None:
        if result is not None:
            assert isinstance(self.shell, Shell)
            self.shell.remember(result)
            data, _ = self.compute_format_data(result)
            if data:
                capture.rich("execute_result", data)


class DisplaySender(DisplayPublisher):
    def publish(self, data: dict[str, Any], *args: Any, **options: Any) -> None:
        capture.rich("display_data", data)

    def clear_output(self, wait: bool = False) -> None:
        capture.rich("clear", {})


class Shell(InteractiveShell):
    runs_commands = False
    kernel: Kernel
    _loop: NotebookLoop | None = None

    def open_notebook(self, *, commands: bool) -> None:
        """Set up, after the fork, what each child must have of its own."""
        self.runs_commands = commands
        if commands:
            capture.capture_descriptor()
        self._loop = NotebookLoop()

    @cached_property
    def db(self) -> Any:
        """Where `%store` keeps values. IPython's own folder cannot be written."""
        return PickleShareDB(Path.home() / ".ipython")

    def watch_ban(self, name: str, forbid: list[str]) -> bool:
        """Whether the answer `name` may break the ban. If so, calls are watched from now on."""
        self._ban_watch = BanWatch(name, forbid, self.user_ns, _report_breach).__enter__()
        return self._ban_watch.is_tracing

    def end_ban_watch(self) -> None:
        self._ban_watch.__exit__()

    def remember(self, result: object) -> None:
        history = self.history_manager
        assert history is not None
        history.output_hist[len(history.input_hist_raw) - 1] = self.user_ns["_"] = result

    def _note_input(self, source: str) -> None:
        """A test may read the cell above it from `In` or `_i`."""
        history = self.history_manager
        assert history is not None
        inputs = history.input_hist_raw
        self.user_ns.update(_i=inputs[-1], _ii=inputs[-2] if len(inputs) > 1 else "")
        inputs.append(source)
        history.input_hist_parsed.append(source)

    def parse(self, source: str, file: str = CELL_PREFIX) -> ast.Module:
        """Plain Python skips IPython's transformer, which is ten times slower than the parser."""
        command = _LONE_COMMAND.fullmatch(source)
        if not (command and self.find_line_magic(command[1])):
            try:
                return ast.parse(source, file)
            except SyntaxError:
                pass
        blank = _BLANK_LINES.match(source)
        assert blank is not None
        try:
            python: str = self.transform_cell(source)
        except SyntaxError as error:
            error.filename = file
            raise
        # The transformer drops leading blank lines, which would shift every line number.
        return ast.parse(blank[0] + python, file)

    def needs_newer_python(self, source: str) -> bool:
        try:
            self.parse(source)
        except SyntaxError:
            return is_newer_python(self.transform_cell(source))
        return False  # it was the compiler that objected, as to a `return` outside a function

    def run_statements(
        self, source: str, stop: int | None, keep_going: bool, reach: Callable[[int], None]
    ) -> object:
        """Run the statements before `stop`, and return the value of a closing expression."""
        file = f"{CELL_PREFIX}{self.execution_count}>"
        self.execution_count += 1
        if self.runs_commands:
            self._note_input(source)
        lines = [line + "\n" for line in source.split("\n")]
        linecache.cache[file] = len(source), None, lines, file
        try:
            statements = self.transform_ast(self.parse(source, file)).body
        except Exception as error:
            capture.failure(error)
            return None
        info = ExecutionInfo(source, False, False, True, None)
        self.events.trigger("pre_execute")
        self.events.trigger("pre_run_cell", info)
        value = None
        for index, statement in enumerate(statements[:stop]):
            reach(index)
            try:
                if statement is statements[-1] and _is_shown(statement, source):
                    value = self._evaluate(ast.Expression(statement.value), file, "eval")
                    self.displayhook(value)
                else:
                    self._evaluate(ast.Module([statement], []), file, "exec")
            except BaseException as error:
                capture.failure(error)
                if not keep_going:
                    break
        self._turn_the_loop()
        self.events.trigger("post_execute")
        self.events.trigger("post_run_cell", ExecutionResult(info))
        return value

    def _evaluate(self, tree: Any, file: str, mode: str) -> object:
        code = self.compile(tree, file, mode)
        value = eval(code, self.user_global_ns, self.user_ns)
        awaits = code.co_flags & inspect.CO_COROUTINE
        return self._loop.run(value) if awaits and self._loop else value

    def _turn_the_loop(self) -> None:
        try:
            if self._loop:
                self._loop.turn()
        except BaseException as error:
            capture.failure(error)

    def run_cell_magic(self, magic_name: str, line: str, cell: str) -> Any:
        if magic_name in ("bash", "sh", "script"):
            watch.command(cell)
        return super().run_cell_magic(magic_name, line, cell)

    def showtraceback(self, exc_tuple: Any = None, *args: Any, **options: Any) -> None:
        """Magics that run code report its errors here."""
        if error := (exc_tuple or sys.exc_info())[1]:
            capture.failure(error)

    def showsyntaxerror(self, *args: Any, **options: Any) -> None:
        self.showtraceback()

    def enable_gui(self, gui: str | None = None) -> None:
        """There is no window system."""

    def system(self, cmd: str) -> None:
        if process := self._start(self.var_expand(cmd, depth=1)):
            with process:
                assert process.stdout is not None
                while text := process.stdout.read(1 << 16):
                    sys.stdout.write(text)
            _note_status(process)
            self.user_ns["_exit_code"] = process.returncode

    def getoutput(self, cmd: str, split: bool = True, depth: int = 0) -> Any:
        process = self._start(self.var_expand(cmd, depth=depth + 1))
        text = ""
        if process:
            text = process.communicate()[0]
            _note_status(process)
        return SList(text.splitlines()) if split else text

    def _start(self, command: str) -> subprocess.Popen[str] | None:
        if installs := _INSTALL.search(command):
            asked_to_install.update(re.findall(r"\w+", command))
        elif not self.runs_commands:
            watch.report(Lack("command"))
        if not self.runs_commands:
            print("Shell commands are skipped during grading.")
            return None
        if installs:  # with no network it would only retry until time is up
            print("Nothing is installed during grading.")
            return None
        return subprocess.Popen(
            [shutil.which("bash") or "/bin/sh", "-c", command],
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            errors="replace",
        )


def _report_breach(breach: str) -> None:
    """At once, as a later call may end the child."""
    watch.report(Lack("forbidden", breach))


def _note_status(process: subprocess.Popen[str]) -> None:
    if process.returncode in NOT_RUN:
        watch.report(Lack("command"))


def _is_shown(statement: ast.stmt, source: str) -> bool:
    if not isinstance(statement, ast.Expr):
        return False
    return not (";" in source and DisplayHook.semicolon_at_end_of_expression(source))


def _no_input(*args: object, **options: object) -> NoReturn:
    raise NoInput("nobody can type an answer during grading")


def _stay(*args: object, **options: object) -> None:
    """`exit()` must not cost a student the cells that follow."""


def start_shell() -> Shell:
    config = Config()
    config.HistoryManager.enabled = False
    config.InteractiveShell.colors = "nocolor"
    # Libraries and notebooks tell Jupyter from a terminal by these, and by `ipykernel.zmqshell`.
    config.IPKernelApp.name = "ipython-kernel"
    Shell.__name__ = "ZMQInteractiveShell"
    shell = Shell.instance(
        config=config, displayhook_class=ResultHook, display_pub_class=DisplaySender
    )
    shell.kernel = Kernel()
    shell.register_magics(KernelMagics)
    shell.register_magics(StoreMagics)
    shell.builtin_trap.__enter__()
    shell.display_trap.__enter__()
    shell.compile.flags |= ast.PyCF_ALLOW_TOP_LEVEL_AWAIT
    shell.push({"exit": _stay, "quit": _stay}, interactive=False)
    vars(builtins).update(input=_no_input, exit=_stay, quit=_stay)
    getpass.getpass = _no_input

    def install(command: str) -> Callable[[str], None]:
        return lambda line: shell.system(f"{command} {line}")

    for command in ("pip", "conda", "mamba", "micromamba", "uv"):
        shell.register_magic_function(install(command), "line", command)
    return shell
