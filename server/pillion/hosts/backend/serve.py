"""Runs one replica until a signal, then drains it."""

import asyncio
import contextlib
import logging
import socket
import sys
from concurrent.futures import ThreadPoolExecutor
from types import FrameType

import uvicorn

from pillion.backend.settings import DEFAULT_USER, BackendTable, backend_settings
from pillion.backend.store import POOL_SIZE, BackendStore
from pillion.core.errors import PillionError
from pillion.core.home import Home
from pillion.core.language import tr
from pillion.core.network import is_loopback
from pillion.hosts.backend.admission import Admission
from pillion.hosts.backend.api import Api
from pillion.hosts.http import LocalGuard, listen

# Longer than nginx keeps an idle connection, so that it never sends on one that is closing.
_KEEP_ALIVE_SECONDS = 75
_LAST_WRITES_SECONDS = 3
_OPEN_FILES = 65_536

log = logging.getLogger(__name__)


class _DrainingServer(uvicorn.Server):
    def __init__(self, config: uvicorn.Config, home: Home, admission: Admission) -> None:
        super().__init__(config)
        self._home = home
        self._admission = admission
        self._hurry = asyncio.Event()
        self._loop = asyncio.get_running_loop()

    def handle_exit(self, sig: int, frame: FrameType | None) -> None:
        """A second signal cuts the drain short. uvicorn's own handler would end the process by the signal."""
        if self.should_exit:
            self._loop.call_soon_threadsafe(self._hurry.set)
        self.should_exit = self._admission.draining = True

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        """The port stays open while dialogs finish, so that a load balancer sees /readyz fail."""
        seconds = BackendTable().drain_seconds
        with contextlib.suppress(PillionError):
            seconds = (await asyncio.to_thread(backend_settings, self._home)).drain_seconds
        log.info("Draining %d dialogs for up to %g s", len(self._admission.streams), seconds)
        waits = [asyncio.create_task(self._admission.wait_until_idle()), asyncio.create_task(self._hurry.wait())]
        await asyncio.wait(waits, timeout=seconds, return_when=asyncio.FIRST_COMPLETED)
        for wait in waits:
            wait.cancel()
        self._admission.interrupt()
        await super().shutdown(sockets)


def _allow_many_open_files() -> None:
    """A stream takes two descriptors, and the usual soft limit is 1024, or 256 on macOS."""
    if sys.platform != "win32":
        import resource

        soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
        wanted = _OPEN_FILES if hard == resource.RLIM_INFINITY else min(_OPEN_FILES, hard)
        if soft != resource.RLIM_INFINITY and soft < wanted:
            with contextlib.suppress(ValueError, OSError):
                resource.setrlimit(resource.RLIMIT_NOFILE, (wanted, hard))


def _drop_stalled_connections(listener: socket.socket, seconds: float) -> None:
    """Closing waits for unsent bytes, which a client that does not read would hold for ever. Only Linux has this."""
    if option := getattr(socket, "TCP_USER_TIMEOUT", None):
        listener.setsockopt(socket.IPPROTO_TCP, option, round(2000 * seconds))


def _announce(api: Api, host: str, port: int) -> None:
    """A token goes to stdout, once, and never to the log."""
    if token := api.users.first_token():
        notice = tr("The token of the user {default_user}, shown only now:", default_user=DEFAULT_USER)
        print(notice, token, flush=True)
    url = f"http://{f'[{host}]' if ':' in host else host}:{port}/v1"
    print(tr("Listening at {url}", url=url), file=sys.stderr, flush=True)
    if not is_loopback(host):
        log.warning("This is plain HTTP, and requests carry tokens and rules. Put a proxy with TLS before it")


async def serve(home: Home, store: BackendStore, host: str, port: int) -> None:
    _allow_many_open_files()
    asyncio.get_running_loop().set_default_executor(ThreadPoolExecutor(POOL_SIZE * 2))
    async with contextlib.aclosing(Api(home, store)) as api:
        api.dialogs.check()
        with listen(host, port) as listener:
            _drop_stalled_connections(listener, backend_settings(home).client_timeout_seconds)
            address, port = listener.getsockname()[:2]
            config = uvicorn.Config(
                LocalGuard(api, check_host=is_loopback(address), refuse=api.refuse_stranger),
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                proxy_headers=False,
                server_header=False,
                timeout_keep_alive=_KEEP_ALIVE_SECONDS,
                timeout_graceful_shutdown=_LAST_WRITES_SECONDS,
            )
            _announce(api, address, port)
            await _DrainingServer(config, home, api.admission).serve([listener])
