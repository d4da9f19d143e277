"""Notes each kernel that Triton compiles, for a real chip as for a virtual one, so that the two can be compared."""

from __future__ import annotations

import contextlib
import sys
from typing import Any

from pytest_gpuregress.guest import import_hooks, journal


def watch() -> None:
    import_hooks.after("triton", _install)


def _install() -> None:
    # If a release moves these, a virtual cell is broken for having compiled nothing, and a real one runs on.
    with contextlib.suppress(AttributeError):
        kernel_class = sys.modules["triton"].compiler.CompiledKernel
        initialise = kernel_class.__init__

        def initialise_and_note(kernel: Any, *args: Any, **kwargs: Any) -> None:
            initialise(kernel, *args, **kwargs)
            with contextlib.suppress(AttributeError):
                journal.note_kernel(kernel.name, kernel.kernel)

        kernel_class.__init__ = initialise_and_note
