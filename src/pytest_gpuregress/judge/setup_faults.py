"""Recognises faults of the set-up, which no loose rule may pass off as the bug."""

import re

from pytest_gpuregress.config.extensions import EXTENSIONS
from pytest_gpuregress.execute.observation import Observation, Raised
from pytest_gpuregress.extension import any_of
from pytest_gpuregress.frameworks import FRAMEWORKS
from pytest_gpuregress.judge.outcome import exceptions_of, printed_exceptions
from pytest_gpuregress.judge.signature import signature_of

COMMAND_NOT_FOUND = 127
_OWN_MISTAKES = ("NameError", "SyntaxError", "FixtureLookupError")

_MISSING_JULIA_PACKAGE = re.compile(r"^Package \w+ .*not (found|seem to be installed)")
_MISSING_HEADER = r"\b(Python|stdlib)\.h(: No such file or directory|' file not found)"
_CANNOT_COMPILE_C = any_of([_MISSING_HEADER, *(each.no_c_compiler for each in FRAMEWORKS)])
_FULL_DISK = re.compile(r"No space left on device|Disk quota exceeded")
_NOT_IMITATED = any_of(each.not_imitated for each in FRAMEWORKS)
_NO_DEVICE = any_of(each.no_device for each in EXTENSIONS)
# A library may look for a device by its own means, such as the vendor's command-line tool.
_NONE_DETECTED = re.compile(r"(?i)\bno (GPU|device)s? (is |are |was |were )?(detected|found)\b")


def setup_fault_in(seen: Observation, *, virtual: bool, on_device: bool, imports_are_news: bool = False) -> str | None:
    chain = _with_childs_exceptions(seen)
    lacks_an_import = any(raised.is_a("ImportError") or raised.is_a("ModuleNotFoundError") for raised in chain)
    if lacks_an_import and not imports_are_news:
        return f"an import is missing: {signature_of(seen)}"
    if any(raised.is_a("UnreadableSource") for raised in chain):
        return f"this release cannot read the file, so mend it or narrow its needs: {signature_of(seen)}"
    if seen.exit == COMMAND_NOT_FOUND or any(map(_lacks_program_or_package, chain)):
        return f"a program or package is missing: {signature_of(seen)}"
    if complaint := c_compiler_complaint(seen):
        return f"this machine cannot compile C, which needs gcc and Python's headers: {complaint}"
    if full := _FULL_DISK.search(seen.output.log):
        return f"the disk is full: {full[0]}"
    if not on_device and reached_for_a_device(seen):
        lack = "the virtual target falls short" if virtual else "its hardware is cpu"
        return f"{lack}: the script reached for a real device: {signature_of(seen)}"
    if virtual and any(_NOT_IMITATED.search(raised.message) for raised in chain):
        return f"the virtual target falls short: {signature_of(seen)}"
    lost = on_device and _NO_DEVICE.search(seen.output.log)
    return f"the device is lost: {lost[0]}" if lost else None


def reached_for_a_device(seen: Observation) -> bool:
    messages = (raised.message for raised in _with_childs_exceptions(seen))
    return any(_NO_DEVICE.search(message) or _NONE_DETECTED.search(message) for message in messages)


def own_mistake_in(seen: Observation) -> Raised | None:
    """Return the exception if it is a mistake in the script's own code, which says nothing of a compiler."""
    own = (raised for raised in exceptions_of(seen) if raised.by_script)
    return next((raised for raised in own if any(map(raised.is_a, _OWN_MISTAKES))), None)


def c_compiler_complaint(seen: Observation) -> str:
    """Return the words that show a missing compiler or header. A child process prints them, so they are in the log."""
    found = _CANNOT_COMPILE_C.search(seen.output.log)
    return found[0] if found else ""


def _lacks_program_or_package(raised: Raised) -> bool:
    from_subprocess = raised.is_a("FileNotFoundError") and raised.function == "_execute_child"
    return from_subprocess or bool(_MISSING_JULIA_PACKAGE.search(raised.message))


def _with_childs_exceptions(seen: Observation) -> tuple[Raised, ...]:
    """Add the exceptions that a failed child printed, since it may be a Python that has not joined the cell."""
    chain = exceptions_of(seen)
    return chain + printed_exceptions(seen) if chain and chain[0].is_a("CalledProcessError") else chain
