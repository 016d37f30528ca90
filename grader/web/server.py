"""Runs the site under Uvicorn."""

import uvicorn
from starlette.types import ASGIApp

STOP_SECONDS = 10  # for requests that are under way


def configuration(app: ASGIApp) -> uvicorn.Config:
    return uvicorn.Config(
        app,
        http="h11",
        ws="none",
        lifespan="on",
        log_config=None,
        access_log=False,
        server_header=False,
        timeout_graceful_shutdown=STOP_SECONDS,
    )
