"""The entry point: names the commands, and turns bad input into exit status 4."""

import io
import signal
import sys
from importlib import metadata
from typing import Annotated

import pytest
import typer

from pytest_gpuregress.cli import baseline, corpus, jobs, machine
from pytest_gpuregress.cli.accept import accept
from pytest_gpuregress.cli.add import add
from pytest_gpuregress.cli.bisect import bisect
from pytest_gpuregress.cli.compare import compare
from pytest_gpuregress.cli.history import history
from pytest_gpuregress.cli.init import init
from pytest_gpuregress.cli.publish import publish
from pytest_gpuregress.cli.reduce import reduce
from pytest_gpuregress.cli.report import report
from pytest_gpuregress.cli.run import run
from pytest_gpuregress.cli.workarounds import workarounds
from pytest_gpuregress.errors import BadInput

TYPER_INTERRUPTED = 130

app = typer.Typer(
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
app.command()(init)
app.command()(run)
app.command()(report)
app.command()(corpus.check)
app.command("list")(corpus.list_cases)
app.command()(corpus.show)
app.command()(add)
app.command()(accept)
app.command()(bisect)
app.command()(reduce)
app.command()(workarounds)
app.command()(history)
app.command()(compare)
baseline_app = typer.Typer(no_args_is_help=True, help="Performance baselines.")
baseline_app.command()(baseline.accept)
app.add_typer(baseline_app, name="baseline")
app.command()(publish)
app.command()(jobs.dispatch)
app.command()(jobs.plan)
app.command()(jobs.wait)
runs_app = typer.Typer(no_args_is_help=True, help="Share runs through a git branch.")
runs_app.command()(jobs.pull)
runs_app.command()(jobs.push)
app.add_typer(runs_app, name="runs")
app.command()(machine.toolchains)
app.command()(machine.doctor)


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gpuregress {metadata.version('pytest-gpuregress')}")
        raise typer.Exit


@app.callback()
def _gpuregress(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Track GPU and TPU compiler bugs across releases and chips."""


def main() -> None:
    # A cancelled CI job then ends as tidily as Ctrl-C does.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, signal.default_int_handler)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:  # as under nohup
        signal.signal(signal.SIGHUP, signal.default_int_handler)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a title need not fit the terminal's encoding
    try:
        status = app(prog_name="gpuregress", standalone_mode=False)
        sys.exit(pytest.ExitCode.INTERRUPTED if status == TYPER_INTERRUPTED else status)
    except BadInput as error:
        print(error, file=sys.stderr)
    except OSError as error:
        print(f"{error.filename}: {error.strerror}" if error.filename else error, file=sys.stderr)
    except typer.Abort:
        sys.exit(pytest.ExitCode.INTERRUPTED)
    except Exception as error:
        # The base class of usage errors is click's in some releases of typer, and its own in others.
        if not any(base.__name__ == "UsageError" for base in type(error).__mro__):
            raise
        error.show()  # type: ignore[attr-defined]
    sys.exit(pytest.ExitCode.USAGE_ERROR)
