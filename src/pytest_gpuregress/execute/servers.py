"""The runner's side of the fork servers: starts them, lends out their keepers, and retires them."""

import contextlib
import os
import signal
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from multiprocessing.connection import wait
from pathlib import Path

from pytest_gpuregress.execute.scratch import new_scratch, remove_scratch
from pytest_gpuregress.execute.variables import folder_variables
from pytest_gpuregress.guest import wire
from pytest_gpuregress.lifeline import group_dies_with_us
from pytest_gpuregress.locks import POLL_SECONDS, Cancelled
from pytest_gpuregress.toolchains.environment import BOOT

START_SECONDS = 120
STOP_SECONDS = 1
MAX_IDLE_SERVERS = 4


@dataclass(frozen=True)
class Recipe:
    python: Path
    variables: tuple[tuple[str, str], ...]
    modules: tuple[str, ...] = ()
    virtual: bool = False


# Imports nothing: its keepers only start other programs, fresh interpreters among them.
PLAIN = Recipe(Path(sys.executable), tuple((k, v) for k, v in os.environ.items() if k == "LD_LIBRARY_PATH"))


class Unforkable(Exception):
    """This server cannot give a keeper."""


class Server:
    def __init__(self, recipe: Recipe, parent_folder: Path) -> None:
        self.borrowers = 0
        self.import_output = b""
        self._recipe = recipe
        self._lock = threading.Lock()
        self._idle_keepers: list[socket.socket] = []
        self._has_started = False
        self._refusal: str | None = None
        self._scratch = new_scratch(parent_folder)
        self._channel, theirs = wire.channel_pair()
        with theirs, open(self._scratch / "output", "ab") as output:
            self._process = subprocess.Popen(
                [recipe.python, BOOT, "serve", str(theirs.fileno())],
                cwd=self._scratch / "work",
                env=dict(recipe.variables) | folder_variables(self._scratch),
                stdin=subprocess.DEVNULL,
                stdout=output,
                stderr=output,
                pass_fds=[theirs.fileno()],
                start_new_session=True,  # Ctrl-C is the runner's to handle
            )

    @property
    def has_died(self) -> bool:
        """After a good start. One that refused is kept, so that it is asked only once."""
        return self._has_started and not self._refusal and self._process.poll() is not None

    def take_keeper(self, cancel: threading.Event) -> socket.socket:
        with self._lock:
            if not self._has_started:
                self._refusal, self._has_started = self._start(cancel), True
            if self._refusal:
                raise Unforkable(self._refusal)
            while self._idle_keepers:
                keeper = self._idle_keepers.pop()
                if not wait([keeper], 0):  # an idle keeper has nothing to say, unless it died
                    return keeper
                keeper.close()
            keeper, theirs = wire.channel_pair()
            with theirs, contextlib.suppress(OSError):
                wire.send(self._channel, {}, [theirs.fileno()])
                return keeper
            keeper.close()
            raise Unforkable("the fork server died")

    def return_keeper(self, keeper: socket.socket) -> None:
        with self._lock:
            self._idle_keepers.append(keeper)

    def stop(self) -> None:
        for channel in (self._channel, *self._idle_keepers):
            channel.close()
        with contextlib.suppress(subprocess.TimeoutExpired):
            self._process.wait(STOP_SECONDS if self._has_started else 0)
        self._kill()
        remove_scratch(self._scratch)

    def _kill(self) -> None:
        with contextlib.suppress(ProcessLookupError):
            os.killpg(self._process.pid, signal.SIGKILL)
        self._process.wait()

    def _start(self, cancel: threading.Event) -> str | None:
        """Why it cannot fork, if it cannot."""
        if cancel.is_set():
            raise Cancelled
        deadline = time.monotonic() + START_SECONDS
        refusal: str | None = "it did not start"
        with contextlib.suppress(EOFError, OSError), group_dies_with_us(self._process.pid):
            wire.send(self._channel, {"modules": self._recipe.modules, "virtual": self._recipe.virtual})
            while time.monotonic() < deadline:
                if cancel.is_set():
                    raise Cancelled
                if wait([self._channel], POLL_SECONDS):
                    refusal = wire.receive(self._channel)[0]["refusal"]
                    break
        if refusal:
            self._kill()
        with open(self._scratch / "output", "rb") as output:
            self.import_output = output.read(2**20)
        return refusal


class ServerPool:
    def __init__(self, folder: Path, cancel: threading.Event) -> None:
        self.deaths = 0
        self._folder, self._cancel = folder, cancel
        self._lock = threading.Lock()
        self._servers: list[Server] = []  # the least recently used first
        self._by_recipe: dict[Recipe, Server] = {}

    @contextlib.contextmanager
    def keeper(self, recipe: Recipe) -> Iterator[tuple[socket.socket, bytes]]:
        """A keeper's channel, and what its server printed while importing. Raises Unforkable."""
        server = self._borrow(recipe)
        try:
            keeper = server.take_keeper(self._cancel)
            try:
                yield keeper, server.import_output
            except BaseException:
                keeper.close()
                raise
            if keeper.fileno() >= 0:
                server.return_keeper(keeper)
        finally:
            with self._lock:
                server.borrowers -= 1

    def stop(self) -> None:
        with ThreadPoolExecutor(len(self._servers) or 1) as threads:  # all at once, for Ctrl-C's sake
            list(threads.map(Server.stop, self._servers))

    def _borrow(self, recipe: Recipe) -> Server:
        with self._lock:
            server = self._by_recipe.get(recipe)
            if server and not server.has_died:
                self._servers.remove(server)
            else:
                self.deaths += bool(server)
                server = self._by_recipe[recipe] = Server(recipe, self._folder)
            self._servers.append(server)
            server.borrowers += 1
            for idle in [each for each in self._servers if not each.borrowers][:-MAX_IDLE_SERVERS]:
                self._servers.remove(idle)
                self._by_recipe = {key: each for key, each in self._by_recipe.items() if each is not idle}
                idle.stop()
            return server
