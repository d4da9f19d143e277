"""The fork server: imports the heavy packages once, then forks keepers."""

from __future__ import annotations

import contextlib
import gc
import os
import resource
import signal
import socket

from pytest_gpuregress.guest import heap, keeper, wire
from pytest_gpuregress.guest.preload import preload


def serve(descriptor: int) -> wire.Message:
    """Returns only in a forked cell, with the script that it is to run."""
    channel = socket.socket(fileno=descriptor)
    channel.set_inheritable(False)
    resource.setrlimit(resource.RLIMIT_CORE, (0, resource.getrlimit(resource.RLIMIT_CORE)[1]))
    try:
        request, _ = wire.receive(channel)
        refusal = preload(request["modules"], request["virtual"])
        # A collection in a cell would otherwise copy every page that holds an imported object.
        gc.freeze()
        imported = heap.regions() if request["modules"] else []
        signal.signal(signal.SIGCHLD, signal.SIG_IGN)
        wire.send(channel, {"refusal": refusal})
        while True:
            _, (keeper_descriptor,) = wire.receive(channel)
            if os.fork() == 0:
                break
            os.close(keeper_descriptor)
    except (EOFError, ConnectionError):
        with contextlib.suppress(ChildProcessError):
            os.wait()  # with SIGCHLD ignored, this waits for every keeper
        os._exit(0)
    channel.close()
    launch = keeper.keep(socket.socket(fileno=keeper_descriptor))
    heap.copy(imported)
    return launch
