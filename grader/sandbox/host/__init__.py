"""Where the trusted side starts: a `Sandbox` keeps warm servers and opens sessions on them."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Self

from grader.sandbox.host.child import Child, ChildSetup
from grader.sandbox.host.launch import ForkServer
from grader.sandbox.host.probe import refuse_unfit_machine, why_no_code_runs, why_unconfined
from grader.sandbox.host.session import Session
from grader.sandbox.limits import Limits
from grader.sandbox.outcomes import SandboxError

__all__ = ["Sandbox", "SandboxError", "refuse_unfit_machine", "why_no_code_runs", "why_unconfined"]

# A fork costs in proportion to the server's memory, so each notebook gets the smallest that serves.
LIGHT = """
    numpy numpy.random numpy.testing bisect collections copy csv dataclasses decimal fractions
    functools heapq itertools math operator statistics string typing
"""
TABLES = LIGHT + "pandas pandas.io.formats.format pandas.io.formats.html pandas.io.formats.string "
SCIENCE = (
    TABLES
    + """
    matplotlib.pyplot scipy.stats sklearn.cluster sklearn.datasets sklearn.ensemble
    sklearn.inspection sklearn.linear_model sklearn.metrics sklearn.model_selection
    sklearn.neighbors sklearn.pipeline sklearn.preprocessing sklearn.tree
"""
)
NEED_SCIENCE = frozenset({"matplotlib", "pylab", "scipy", "seaborn", "shap", "sklearn", "xgboost"})


class Sandbox:
    """For one thread, and one session at a time. Nothing under `hidden` can be read."""

    def __init__(self, limits: Limits, *, hidden: Sequence[Path], confine: bool = True) -> None:
        self._limits = limits
        self._hidden = [path.resolve() for path in hidden]
        self._confine = confine
        self._servers: dict[str, ForkServer] = {}

    @contextmanager
    def session(
        self,
        *,
        imports: Collection[str] = (),
        files: Mapping[str, bytes] = {},
        env: Mapping[str, str] = {},
        shell: bool = False,
    ) -> Iterator[Session]:
        """`imports` names the notebook's top-level modules; `shell` lets `!command` run."""

        def start(seconds: float) -> Child:
            if reason := why_no_code_runs():
                raise SandboxError(reason)
            try:
                server = self._server(_modules(imports))
                return Child(server, self._limits, ChildSetup(files, env, shell), seconds)
            except OSError as error:
                raise SandboxError(f"The sandbox could not start a notebook: {error}.") from error
            except SandboxError as error:
                # The probe starts a process, so it is only asked to explain a failure.
                if self._confine and (reason := why_unconfined()):
                    raise SandboxError(reason) from error
                raise

        with closing(Session(self._limits, start)) as session:
            yield session

    def close(self) -> None:
        while self._servers:
            self._servers.popitem()[1].close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def _server(self, modules: str) -> ForkServer:
        if modules in self._servers and not self._servers[modules].alive():
            self._servers.pop(modules).close()
        if modules not in self._servers:
            server = ForkServer(self._limits, modules.split(), self._hidden, self._confine)
            self._servers[modules] = server
        return self._servers[modules]


def _modules(imports: Collection[str]) -> str:
    if NEED_SCIENCE.intersection(imports):
        return SCIENCE
    return TABLES if "pandas" in imports else LIGHT
