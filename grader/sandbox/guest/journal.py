"""The child's end of the conversation that `protocol` describes."""

import mmap
import os
import threading

from grader.sandbox.protocol import FULL, HEADER_BYTES, JOURNAL_BYTES


class Journal:
    def __init__(self, connection: int, shared: int) -> None:
        self._connection = connection
        self._requests = open(connection, "rb", closefd=False)  # noqa: SIM115
        self._pages = mmap.mmap(shared, JOURNAL_BYTES)
        self._end = memoryview(self._pages)[:HEADER_BYTES].cast("Q")
        self._pages.seek(HEADER_BYTES)
        self.forked = False
        self.lock = threading.RLock()
        os.register_at_fork(after_in_child=self._disown)

    def write(self, record: str) -> None:
        if self.forked:
            return
        data = record.encode() + b"\n"
        with self.lock:
            if self._pages.tell() + len(data) > JOURNAL_BYTES:
                self.hand_over(FULL)
            self._pages.write(data)
            self._end[0] = self._pages.tell()

    def hand_over(self, cue: bytes) -> str:
        """Hand the journal over, and return the line that the trusted side sends next."""
        if self.forked:
            os._exit(0)
        with self.lock:
            os.write(self._connection, cue)
            return self.listen()

    def listen(self) -> str:
        line = self._requests.readline()
        if not line:
            os._exit(0)
        self._pages.seek(HEADER_BYTES)
        return line.decode()

    def close(self) -> None:
        self._end.release()
        self._pages.close()
        self._requests.close()

    def _disown(self) -> None:
        """A process that student code forks must not answer in its parent's place."""
        self.forked = True
