"""Runs the site under Uvicorn."""

import asyncio
import errno
import socket
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import uvicorn
from uvicorn.protocols.http.h11_impl import H11Protocol

from grader.errors import GraderError
from grader.sandbox.host import why_unconfined
from grader.web import limits
from grader.web.app import ALL_ROUTES, create_app
from grader.web.routes import Routes
from grader.web.site import Site

STOP_SECONDS = 10  # for requests that are under way
BACKLOG = 2048  # connections that wait to be accepted


def listen(host: str, port: int) -> socket.socket:
    """Take the port, but only on a machine that can confine what students hand in."""
    if reason := why_unconfined():
        raise GraderError(
            f"The site runs students' code, so it does not start without a sandbox. {reason} "
            "Serve the course from a Linux machine, a virtual one or WSL 2."
        )
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, port), family=family, backlog=BACKLOG)
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise GraderError(
                f"Port {port} is taken, perhaps by another `grader serve`. Stop that program, or "
                "choose another --port."
            ) from error
        raise GraderError(
            f"Cannot listen on {host}, port {port}: {error.strerror}. Check --host and --port."
        ) from error


def address_of(listener: socket.socket) -> str:
    host, port, *_ = listener.getsockname()
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


@contextmanager
def prepared(site: Site, modules: Sequence[Routes] = ALL_ROUTES) -> Iterator[uvicorn.Server]:
    """A server whose services are running. Give its `run` the listening socket.

    They start here and not in ASGI's lifespan, where Uvicorn would turn their errors into
    tracebacks, and a second Ctrl-C would skip their end.
    """
    config = uvicorn.Config(
        create_app(site, modules),
        http=ImpatientProtocol,
        ws="none",
        lifespan="off",
        backlog=BACKLOG,
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=STOP_SECONDS,
    )
    with site.start(service for module in modules for service in module.services):
        yield uvicorn.Server(config)


class ImpatientProtocol(H11Protocol):
    """Drops a client that neither completes a request's headers nor reads its response.

    Uvicorn has no time limit for either. `LimitedBody` watches what comes between them.
    """

    def connection_made(self, transport: asyncio.Transport) -> None:  # type: ignore[override]
        super().connection_made(transport)
        self._drop_if_stalled(None)

    def connection_lost(self, exc: Exception | None) -> None:
        self._next_look.cancel()
        super().connection_lost(exc)

    def _drop_if_stalled(self, before: object) -> None:
        being_served = self.cycle and not (self.cycle.response_complete or self.flow.write_paused)
        now = (self.cycle, bool(being_served), self.transport.get_write_buffer_size())
        if now == before and not being_served:
            self.transport.abort()
        else:
            self._next_look = self.loop.call_later(
                limits.SILENCE_SECONDS, self._drop_if_stalled, now
            )
