"""Names the commands."""

import importlib
from importlib import metadata
from typing import Annotated

import typer

# The words of each command, and its module and function.
COMMANDS = {
    "init": "init.init",
    "run": "run.run",
    "report": "report.report",
    "check": "corpus.check",
    "schema": "schema.schema",
    "list": "corpus.list_cases",
    "show": "corpus.show",
    "add": "add.add",
    "accept": "accept.accept",
    "bisect": "bisect.bisect",
    "reduce": "reduce.reduce",
    "workarounds": "workarounds.workarounds",
    "history": "history.history",
    "compare": "compare.compare",
    "baseline accept": "baseline.accept",
    "publish": "publish.publish",
    "dispatch": "jobs.dispatch",
    "plan": "jobs.plan",
    "wait": "jobs.wait",
    "runs pull": "jobs.pull",
    "runs push": "jobs.push",
    "toolchains": "machine.toolchains",
    "doctor": "machine.doctor",
}
GROUPS = {"baseline": "Performance baselines.", "runs": "Share runs through a git branch."}


def app_for(first_word: str) -> typer.Typer:
    """If that names a command, the others are not loaded."""
    app = typer.Typer(
        no_args_is_help=True,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_gpuregress)
    groups = {"": app}
    for name, text in GROUPS.items():
        groups[name] = typer.Typer(no_args_is_help=True, help=text)
        app.add_typer(groups[name], name=name)
    for words in [first_word] if first_word in COMMANDS else COMMANDS:
        group, _, name = words.rpartition(" ")
        module, function = COMMANDS[words].split(".")
        command = getattr(importlib.import_module(f"{__package__}.{module}"), function)
        groups[group].command(name, short_help=command.__doc__)(command)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        print(f"gpuregress {metadata.version('pytest-gpuregress')}")
        raise typer.Exit


def _gpuregress(
    version: Annotated[bool, typer.Option("--version", callback=_print_version, help="Show the version.")] = False,
) -> None:
    """Track GPU and TPU compiler bugs across releases and chips."""
