"""The guest's entry point, run by path: `boot.py serve FD`, `run LAUNCH`, `versions` or `last_change`."""

import importlib.util
import os
import sys


def main() -> None:
    # Only this package becomes importable: the folder above it holds the runner's own dependencies.
    package = os.path.dirname(os.path.dirname(os.path.abspath(__file__)))
    spec = importlib.util.spec_from_file_location("pytest_gpuregress", os.path.join(package, "__init__.py"))
    assert spec
    sys.modules[spec.name] = importlib.util.module_from_spec(spec)
    del sys.path[0]

    if sys.argv[1] in ("versions", "last_change"):
        from pytest_gpuregress.guest import versions

        getattr(versions, f"print_{sys.argv[1]}")()
        return

    from pytest_gpuregress.guest import script, server, shutdown, wire

    if sys.argv[1] == "serve":
        script.run(server.serve(int(sys.argv[2])))
        shutdown.exit_early_if_safe()
    else:
        script.run(wire.read_launch(sys.argv[2]))


if __name__ == "__main__":
    main()
