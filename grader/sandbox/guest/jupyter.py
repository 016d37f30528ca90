"""What Jupyter's kernel gives a notebook, beyond IPython."""

import asyncio
import sys
import threading
from collections.abc import Coroutine
from typing import Any, TextIO

import comm


class Kernel:
    """As much of `get_ipython().kernel` as widgets ask for."""

    def __init__(self) -> None:
        self.comm_manager = comm.get_comm_manager()
        vars(comm).update(create_comm=WidgetLine)

    def get_parent(self) -> dict[str, Any]:
        return {"header": {"msg_id": "cell"}}


class WidgetLine(comm.DummyComm):
    """What is written inside an `Output` widget is not the cell's stderr, and fails no test."""

    _stderr: TextIO | None = None

    def publish_msg(self, msg_type: str, data: Any = None, *args: Any, **options: Any) -> None:
        match data:
            case {"state": {"msg_id": ""}} if self._stderr:
                sys.stderr, self._stderr = self._stderr, None
            case {"state": {"msg_id": "cell"}}:
                self._stderr, sys.stderr = sys.stderr, sys.stdout


class NotebookLoop:
    """In Jupyter every cell runs inside an event loop, so `asyncio.create_task` works anywhere.

    This one runs only during an `await` and after each cell, so `asyncio.run` works as well.
    """

    def __init__(self) -> None:
        self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)
        running = asyncio.get_running_loop

        def get_running_loop() -> asyncio.AbstractEventLoop:
            if asyncio._get_running_loop() or threading.current_thread() != threading.main_thread():
                return running()
            return self._open()

        for module in (asyncio, asyncio.events):
            vars(module).update(get_running_loop=get_running_loop)

    def run(self, coroutine: Coroutine[Any, Any, object]) -> object:
        return self._open().run_until_complete(coroutine)

    def turn(self) -> None:
        """Let the tasks that a cell started take a step."""
        if asyncio.all_tasks(self._open()):
            self.run(asyncio.sleep(0))

    def _open(self) -> asyncio.AbstractEventLoop:
        """A notebook may close the loop, and `asyncio.run` leaves none set."""
        if self._loop.is_closed():
            self._loop = asyncio.new_event_loop()
        asyncio.set_event_loop(self._loop)
        return self._loop
