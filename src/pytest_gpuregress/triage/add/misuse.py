"""Spots failures that come from how a pasted script is written or started, and are not the bug that it reports.

In a case that someone has checked, these can be news: a function that is gone may be a regression. So only `add` goes
by them, where nobody has yet seen the script fail for the right reason.
"""

import re
from pathlib import Path

from pytest_gpuregress.extension import any_of
from pytest_gpuregress.frameworks import FRAMEWORKS
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.triage.syntax import unbound
from pytest_gpuregress.vendors import VENDORS

_LACKS_INPUT = re.compile(
    r"^(FileNotFoundError|EOFError)\b|: error: the following arguments are required"
    r"|\bsys\.argv\[.*\n(.*\^.*\n)?IndexError|File \"<frozen os>\".*\nKeyError|/os\.py\".*\n.*\n(.*\^.*\n)?KeyError"
    r"|\.sh: line \d+: .*(unbound variable|No such file or directory)",
    re.MULTILINE,
)
_MISSPELT = re.compile(
    r"module '\S+' has no attribute|\.sh: line \d+: (syntax error|unexpected EOF)|LoadError: (ParseError|syntax:)"
    r"|UndefVarError: \S+ not defined in `Main`"
)
_BAD_CALL = any_of(
    [
        r"unexpected keyword argument|missing \d+ required|takes .*positional argument",
        *(each.bad_call for each in FRAMEWORKS),
    ]
)
_LACKS_FEATURE = any_of(each.lacks_feature for each in VENDORS.values())
_LAST_LINES = 6  # These hold the last frame of a traceback, with its exception.


def misuse_in(result: Result, script: Path, *, is_unlike_report: bool) -> str | None:
    """Return why this failure is the script's own, if it is. A call that has gone out of date can fail anywhere."""
    if result.outcome != "error":
        return None
    ending = "\n".join(result.log.strip().splitlines()[-_LAST_LINES:])
    if _LACKS_INPUT.search(ending):
        return f"the script wants a file, an argument or a variable that it was not given: {result.signature}"
    file, statement = [("", ""), *re.findall(r'^  File "(.*)", line .*\n +(.*)', result.log, re.MULTILINE)][-1]
    is_own = Path(file).name == script.name and not re.search(r"\braise\b", statement)
    # A compiler refuses these slips itself: a name in a kernel that nothing binds, and bad code in a source file.
    signature = result.signature or ""
    is_unbound = any(
        re.search(rf"\b{name}\b.* not defined|undefined symbol: {name}\b", signature) for name in unbound_in(script)
    )
    if is_unbound or re.search(rf"^{re.escape(script.name)}(\(\d+\)|:\d+:\d+): error", result.log, re.MULTILINE):
        return f"the script has a mistake: {result.signature}"
    undefined = re.search(r'identifier "(\w+)" is undefined$', signature)
    is_front_end = any(result.exception == each.front_end_error for each in FRAMEWORKS)
    signs = (
        (is_own or is_unlike_report) and result.exception in ("AttributeError", "TypeError"),
        is_front_end and "has no attribute" in signature,
        undefined and re.search(rf"\b{undefined[1]}\b", script.read_text(errors="replace")),
        _BAD_CALL.search(signature) or _MISSPELT.search(ending),
    )
    return f"the script has a mistake, or is for another release: {signature}" if any(signs) else None


def lacks_a_feature(result: Result) -> str | None:
    """Return why the chip is too old for the script, if it is."""
    is_too_old = _LACKS_FEATURE.search(result.signature or "")
    return f"the chip lacks what the script uses: {result.signature}" if is_too_old else None


def unbound_in(script: Path) -> list[str]:
    source = script.read_text(errors="replace") if script.suffix == ".py" else ""
    return [] if "import *" in source else sorted(unbound(source) or ())
