"""Run the server."""

import asyncio
import ctypes
import logging
import os
import platform
import signal
import sys
import threading
from collections.abc import Mapping, Sequence
from socket import socket

import typer

from bot.app import running
from bot.cli.setup import offering_setup, stop_event
from bot.config.settings import NoCredentials, Settings, SettingsError, read_settings, without_app
from bot.config.stored import with_stored
from bot.db.database import opened
from bot.runtime import logs
from bot.web.listening import holding
from bot.web.setup.finished import Finished

app = typer.Typer(add_completion=False)
log = logging.getLogger(__name__)

_LONGEST_STOP = 25
_M_ARENA_MAX = -8  # from glibc's malloc.h


@app.command()
def serve() -> None:
    """Receive GitHub's webhooks at /webhook. Without credentials, offer set-up. docs/install.md has the settings."""
    if platform.libc_ver()[0] == "glibc":
        # By default each thread gets its own heap, and what a large log took in one is of no use to the others.
        ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)
    if sys.platform == "win32":
        run = asyncio.run
    else:
        from uvloop import run
    try:
        run(_start())
    except SettingsError as error:
        typer.echo(error, err=True)
        raise typer.Exit(2) from None


async def _start() -> None:
    values = with_stored(os.environ)
    try:
        settings = read_settings(values)
    except NoCredentials as missing:
        typer.echo(missing, err=True)
    else:
        await _serve(settings)
        return
    await _set_up_and_serve(values)


async def _set_up_and_serve(values: Mapping[str, str]) -> None:
    settings = without_app(values)
    # Whatever would stop the server must do so before an App is made for it.
    with opened(settings.database_url, exclusive=True):
        pass
    if settings.metrics_port is not None:
        async with holding(settings.metrics_host, settings.metrics_port, "METRICS_HOST, METRICS_PORT"):
            pass
    # A container's first process has no default for this signal.
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    async with holding(settings.host, settings.port) as held:
        async with offering_setup(values, serving=True, held=held) as finished:
            settings = read_settings(with_stored(os.environ))
        await _serve(settings, finished, held)


async def _serve(settings: Settings, setup: Finished | None = None, held: Sequence[socket] = ()) -> None:
    logs.configure(settings.log_level)
    stop = stop_event()
    async with running(settings, setup, held) as server:
        log.info("Listening on %s", server.url)
        await stop.wait()
        log.info("Stopping")
        deadline = threading.Timer(_LONGEST_STOP, _give_up)
        deadline.daemon = True
        deadline.start()


def _give_up() -> None:
    """The task engine waits for ever for a database that is down. Unfinished work is stored there, so none is lost."""
    log.error("Could not stop cleanly in %d s", _LONGEST_STOP)
    os._exit(1)
