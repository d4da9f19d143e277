"""Runs an attempt in its own process and scratch folder."""

import contextlib
import json
import os
import threading
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from pytest_gpuregress.execute.attempt import Attempt, fork_recipe, launch_of
from pytest_gpuregress.execute.journal import observation_of, read_journal
from pytest_gpuregress.execute.observation import Observation
from pytest_gpuregress.execute.output import OutputScanner
from pytest_gpuregress.execute.scratch import lack_of_room, new_scratch, remove_scratch
from pytest_gpuregress.execute.servers import PLAIN, Recipe, ServerPool, Unforkable
from pytest_gpuregress.execute.watch import watch

MAX_KEPT_OUTPUT = 16 * 2**20


class Executor:
    def __init__(self, folder: Path, cancel: threading.Event) -> None:
        self._folder, self._cancel = folder, cancel
        self._servers = ServerPool(folder, cancel)
        self._cleaner = ThreadPoolExecutor(1)  # so that the next cell need not wait for the disk

    def observe(self, attempt: Attempt) -> Observation:
        try:
            with self._scratch(attempt) as scratch:
                if recipe := fork_recipe(attempt):
                    with contextlib.suppress(Unforkable):
                        return self._observe(attempt, scratch, recipe)
                return self._observe(attempt, scratch, PLAIN)
        except (EOFError, ConnectionError):
            return Observation(fault="the process that watched the cell was killed")
        except (OSError, Unforkable) as error:
            return Observation(fault=lack_of_room(self._folder) or f"the cell could not be started: {error}")

    def start_server(self, recipe: Recipe) -> None:
        """Ahead of its turn. Whatever goes wrong here does so again for the attempt, which reports it."""
        with contextlib.suppress(OSError, Unforkable), self._servers.keeper(recipe):
            pass

    @property
    def server_deaths(self) -> int:
        return self._servers.deaths

    def stop(self) -> None:
        self._servers.stop()
        self._cleaner.shutdown()

    @contextlib.contextmanager
    def _scratch(self, attempt: Attempt) -> Iterator[Path]:
        scratch = new_scratch(attempt.keep_in or self._folder)
        try:
            yield scratch
        finally:
            if attempt.keep_in:
                (scratch / "launch").unlink(missing_ok=True)
            else:
                self._cleaner.submit(remove_scratch, scratch)

    def _observe(self, attempt: Attempt, scratch: Path, recipe: Recipe) -> Observation:
        scanner = OutputScanner(pattern for rule in attempt.cell.case.rules for pattern in rule.patterns)
        with (
            self._servers.keeper(recipe) as (keeper, import_output),
            open(scratch / "output.log" if attempt.keep_in else os.devnull, "wb") as kept,
        ):

            def feed(data: bytes) -> None:
                scanner.feed(data)
                if attempt.keep_in and kept.tell() < MAX_KEPT_OUTPUT:
                    kept.write(data)

            if recipe is not PLAIN:
                feed(import_output)
            (scratch / "launch").write_text(json.dumps(launch_of(attempt, scratch, fresh=recipe is PLAIN)))
            ending = watch(keeper, scratch / "launch", attempt.limits, feed, self._cancel)
        events = read_journal(scratch / "journal")
        if ending.code and (full := lack_of_room(scratch)):  # a compiler that cannot write may blame anything
            events["fault"].insert(0, full)
        return observation_of(attempt, ending, events, scanner)
