"""Makes pasted Python fit to run, and says what that took. It mends how code was pasted, and never what it does."""

import ast
import re
import sys
import textwrap
from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from pytest_gpuregress.frameworks import FRAMEWORKS
from pytest_gpuregress.triage.syntax import names_read

_IMPORTS = [
    *(f"import {name}" for name in sys.stdlib_module_names & {"functools", "itertools", "math", "os", "sys", "time"}),
    *("import numpy", "import numpy as np", "import pytest", "from functools import partial"),
    "from builtins import print as display",  # A notebook has this name with no import.
    *(statement for each in FRAMEWORKS for statement in each.usual_imports),
]
USUAL_IMPORTS = {statement.split()[-1]: statement for statement in _IMPORTS}

PROMPT = re.compile(r"^ *(?:>>>|In \[\d*\]:)(?: |$)", re.MULTILINE)
_AFTER_A_PROMPT = re.compile(r" *(?:>>>|\.\.\.:?|In \[\d*\]:)(?: |$)(.*)")
_OUTPUT = re.compile(r"^(?:Traceback \(most recent|\$ |-{20,}$)", re.MULTILINE)
_SETTING = re.compile(r"[\w.]*\b(environ|config|backends)\b|[\w.]+\.(set_\w+|init|manual_seed)\(")
_MAGIC = re.compile(
    r"(?P<indent> *)(?:%env +(?P<name>\w+)[= ](?P<value>.*)|%time(?:it)?(?: -\w ?\d*)* +(?P<code>.+)|[%!].*)"
)


@dataclass(frozen=True)
class Repaired:
    source: str
    repairs: tuple[str, ...] = ()
    output: str = ""  # These lines were pasted with the code, and are not a part of it.


def as_python(text: str) -> Repaired:
    """Return the text as it was typed, with its lines in their places. Raise SyntaxError if it is still not Python."""
    if not _error_in(text):
        return Repaired(text)
    repairs, output = [], ""
    if (spaced := re.sub("[\u00a0\u2007\u202f]", " ", text).replace("\u200b", "").replace("\ufeff", "")) != text:
        repairs.append("replaced odd spaces")
    if (text := textwrap.dedent(spaced)) != spaced and re.match(r"\s*\n[ \t]+\S|[ \t]+\S", spaced):
        repairs.append("took off its indentation")
    if _error_in(text) and PROMPT.search(text):
        typed = [(line, _AFTER_A_PROMPT.fullmatch(line)) for line in text.split("\n")]
        text = "\n".join(found[1] if found else "" for _, found in typed)
        output = "\n".join(line for line, found in typed if not found)
        repairs.append("took out its prompts and their output")
    text = re.sub(r"\A(?:\$ )?cat .*\.py$", "", text, flags=re.MULTILINE)
    if _error_in(text) and (printed := _OUTPUT.search(text)):
        text, output = text[: printed.start()], text[printed.start() :]
        repairs.append("cut off the output after it")
    lines = text.split("\n")
    # A line of IR in a string can look like a magic, so only those that Python stumbles on are taken for one.
    while error := _error_in("\n".join(lines)):
        at = min(error.lineno or 1, len(lines)) - 1
        if not (magic := _MAGIC.fullmatch(lines[at])):
            raise error
        setting = magic["name"] and f"import os; os.environ[{magic['name']!r}] = {magic['value'].strip()!r}"
        statement = setting or magic["code"] or ""
        repairs.append(f"wrote {lines[at].strip()} as Python" if statement else f"left out {lines[at].strip()}")
        lines[at] = magic["indent"] + (statement or "pass" * bool(magic["indent"]))
    return Repaired("\n".join(lines), tuple(repairs), output)


def imports_in(source: str) -> dict[str, str]:
    """Return an import statement for each name that the top level imports."""
    statements = {}
    for node in ast.parse(source).body:
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                node.names = [alias]
                statements[alias.asname or alias.name.partition(".")[0]] = ast.unparse(node)
    return statements


def with_imports(source: str, names: Iterable[str], statements: Mapping[str, str]) -> Repaired:
    added = sorted(statements[name] for name in names if name in statements)
    lines, body = source.splitlines(keepends=True), ast.parse(source).body
    # These must stay at the top.
    head = [each for each in body[:2] if re.match(r"from __future__|['\"]", ast.unparse(each))]
    at = (head[-1].end_lineno or 0) if head else 0
    lines[at:at] = [f"{statement}\n" for statement in added]
    return Repaired("".join(lines), tuple(f"added {statement}" for statement in added))


def with_calls(source: str) -> Repaired:
    """Call the tests that nothing calls, or the functions that the reporter forgot to, if they take no arguments."""
    uncalled = _uncalled(ast.parse(source))
    meant = [each for each in uncalled if each.name.startswith("test")] or uncalled * only_defines(source)
    if not meant or "__main__" in source or not all(map(_takes_nothing, meant)):
        return Repaired(source)
    calls = "".join(f"{each.name}()\n" for each in meant)
    return Repaired(f"{source.rstrip()}\n\n\n{calls}", tuple(f"added a call of {each.name}" for each in meant))


def has_tests_for_pytest(source: str) -> bool:
    tree = ast.parse(source)
    names = [each.name for each in tree.body if isinstance(each, ast.FunctionDef | ast.ClassDef)]
    return "__main__" not in source and any(
        re.match("test|Test", name) and name not in names_read(tree) for name in names
    )


def only_defines(source: str) -> bool:
    """Tell whether the code has functions or classes, and uses none. Whatever it compiles is then only its set-up."""
    body = ast.parse(source).body
    definitions = [each for each in body if isinstance(each, ast.FunctionDef | ast.ClassDef)]
    used = names_read(*(each for each in body if each not in definitions))
    is_run_by_name = has_tests_for_pytest(source) or re.search(r"(test|unittest)\.main\(|run_tests\(", source)
    return bool(definitions) and used.isdisjoint(each.name for each in definitions) and not is_run_by_name


def only_sets_up(source: str) -> bool:
    """Tell whether the code changes a setting, as a notebook's first cell does, and beside that only binds names."""
    body = ast.parse(source).body
    settings = [each for each in body if _SETTING.match(ast.unparse(each))]
    binding = (ast.Import, ast.ImportFrom, ast.Assign, ast.FunctionDef, ast.ClassDef)
    return bool(settings) and all(each in settings or isinstance(each, binding) for each in body)


def _uncalled(tree: ast.Module) -> list[ast.FunctionDef]:
    read = names_read(tree)
    return [each for each in tree.body if isinstance(each, ast.FunctionDef) and each.name not in read]


def _takes_nothing(function: ast.FunctionDef) -> bool:
    required = len(function.args.posonlyargs + function.args.args) - len(function.args.defaults)
    return not function.decorator_list and not required and all(function.args.kw_defaults)


def _error_in(text: str) -> SyntaxError | None:
    try:
        ast.parse(text)
    except SyntaxError as error:
        return error
    except (ValueError, RecursionError, MemoryError) as error:
        return SyntaxError(str(error))
    return None
