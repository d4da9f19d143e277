"""A signature is the one line that tells a failure from others, and is the same on every machine."""

import itertools
import re
from collections.abc import Callable, Sequence
from dataclasses import replace

from pytest_gpuregress.config.rules import Outcome
from pytest_gpuregress.execute.echoes import without_echoes
from pytest_gpuregress.execute.observation import Observation, Raised
from pytest_gpuregress.extension import any_of
from pytest_gpuregress.frameworks import FRAMEWORKS, WRAPPER
from pytest_gpuregress.judge.outcome import exceptions_of, outcome_of
from pytest_gpuregress.text import shortened

MAX_LENGTH = 240
MAX_STATEMENT = 100

Reader = tuple[str, Callable[[re.Match[str]], str]]


def _assertion(found: re.Match[str]) -> str:
    text = f"Assertion `{found['condition']}' failed"
    function = re.search(r"(\w+)\(", found["function"].replace("(anonymous namespace)", ""))
    says_nothing = found["condition"] in ("0", "false")
    return f"{text} in {function[1]}" if says_nothing and function else text


# These read the last words of a native compiler. The most telling come first.
_FATAL: list[Reader] = [
    (r"^(?P<function>.*)Assertion [`'](?P<condition>.*)' failed", _assertion),
    (r"thread: \[[\d,]+\] (Assertion `.*` failed)", lambda found: found[1]),  # This one failed on the device.
    (r"LLVM ERROR: .*", lambda found: found[0]),
    (r"^(.*)\n(UNREACHABLE executed(?: at \S+?)?)!", lambda found: f"{found[2]}: {found[1]}".rstrip(": ")),
    (r"^F\d{4} [^\]\n]*\] +(.+)", lambda found: found[1]),
    (r"Check failed: .*", lambda found: found[0]),
    (r"instance of '(.+)'\n\s+what\(\): +(.*)", lambda found: f"{found[1]}: {found[2]}"),
]
_DIAGNOSTIC: list[Reader] = [
    (r"(?:^|[:;)] |catastrophic )error *: (?!Failures have been detected)(.+)", lambda found: found[1]),
    (r"(?i)\bfatal(?: error)? *: (.+)", lambda found: found[1]),
]
_IN_MESSAGE: list[Reader] = [_DIAGNOSTIC[0], (r"^msg=(.+)", lambda found: found[1])]
# These exceptions only say that something went wrong. The cause is in the output.
VAGUE = any_of(each.vague_error for each in FRAMEWORKS)
_FAILING_PASS = re.compile(r"Pipeline failed while executing \[?.*`(\w+)` on '[^']*' operation")
# The guest wraps os.kill, and that frame is passed over.
_CRASHED_IN = re.compile(
    r'^Fatal Python error: .*\n(?:.*\n)??(?:.*/guest/children\.py", .*\n)?  File ".*", line \S+ in (\S+)'
    r"|^Fatal signal in (\S+)",  # The guest says this for a compiler that is a program of its own.
    re.MULTILINE,
)
_PREAMBLE = any_of([*(each.preamble for each in FRAMEWORKS), r"Traceback \(|.*:$"])
_BARE_WRAPPERS = {each.bare_wrapper for each in FRAMEWORKS}

_NOISE = [
    (r"https?://\S+", "URL"),
    (r"(?<![\w)\]])(?:\.{0,2}/[\w.+@~-]+)+/([\w.+-]+)", r"\1"),
    (r"\btmp\w{6,}|\b[0-9a-f]{16,}", "*"),
    (r"(\.\w{1,4}\"?)(?::\d+)+|(\.\w{1,4})\(\d+\)", r"\1\2"),
    (r",? line \d+", ""),
    (r"\b0x[0-9a-fA-F]{5,}", "0x*"),
    (r"\b\d{7,}\b", "*"),
    (r"%[\w.-]*\d\b", "%*"),
    (r",? metadata=\{.*", ""),
    (r"(#\w+\.\w+)<\{.*\}>", r"\1"),  # This shortens an MLIR layout that is spelt out.
    (r"\s+", " "),
]
_LONG_FRACTION = re.compile(r"(?<=\d\.\d{6})\d+")
_TEMPORARY_NAME = re.compile(r"/\S*?/gpuregress-\w{8}/\w{8}/tmp/([\w.-]*?)[a-z0-9_]{8}\b(?![\w.-]*/)")
_NAMED_PLACE = re.compile(r'\bloc\("[\w.-]+"\): ')  # A compiler numbers its instructions anew in each release.
_UNIT = r"(?:[nuµm]?s|sec(?:ond)?s?|x|[KMG]i?B)"
_DIGITS = r"\d+(?:,\d{3})*(?:\.\d+|\.(?=[,\]]))?(?:e[-+]?\d+)?"
_ANY_NUMBER = re.compile(rf"(?<![\w.#])-?(?:{_DIGITS}|nan|inf)(?={_UNIT}?(?!\w|\.\d))")
_LIST = re.compile(r"\*(?:,? \*)+")
_AFTER_A_MEASURE = re.compile(r" ?(%|([nuµm]?s|sec(ond)?s?|minutes?|[KMG]iB)\b)")


def signature_of(seen: Observation) -> str | None:
    return "".join(signature_parts(seen)) or None


def signature_parts(seen: Observation) -> tuple[str, ...]:
    """Return the cause, with `*` for each number that may vary, then the check's text if the cause says too little.

    So `assert d < 0.1, f"off by {d}"` gives "AssertionError: off by *", and `assert d < 0.1` gives
    "AssertionError in <module> at `assert d < 0.1`".
    """
    if outcome_of(seen) is Outcome.PASS:
        return ()
    if seen.breach or seen.limit:
        return (_cause(seen, str),)
    chain = exceptions_of(seen)
    raised = chain[0] if chain else Raised(())
    if raised.is_check and raised.message.startswith("assert "):  # This is pytest's account of the values.
        seen = replace(seen, raised=(replace(raised, message=""), *chain[1:]))
    elif not _is_native(seen):
        seen = replace(seen, raised=_unwrapped(chain))
    is_scripts_text = raised.is_check or bool(raised.statement) or not (chain or seen.signal or native_cause(seen))
    cause = _cause(seen, lambda line: _without_numbers(line, raised.words, even_whole=is_scripts_text))
    has_words = re.search(r"[^\W\d_]{3}", raised.words if raised.is_check else raised.message)
    if has_words or not raised.statement:
        return (cause,)
    quotes = (shortened(" ".join(text.split()), MAX_STATEMENT) for text in (raised.statement, raised.caller) if text)
    return cause, f" at `{'` from `'.join(quotes)}`"


def plain_signature_of(seen: Observation) -> str | None:
    """Return the cause with its numbers, which is the signature in rules and runs that the first release wrote."""
    return None if outcome_of(seen) is Outcome.PASS else _cause(seen, _scrub)


def native_cause(seen: Observation) -> str | None:
    return _read(_FATAL + _DIAGNOSTIC, seen.output.diagnostics) if _is_native(seen) else None


def _cause(seen: Observation, scrub: Callable[[str], str]) -> str:
    if seen.breach:
        return seen.breach[:MAX_LENGTH]
    if seen.limit:
        return "no end within the time limit" if seen.limit is Outcome.TIMEOUT else "over the memory cap"
    cause = shortened(scrub(_crash_cause(seen) if seen.signal else _error_cause(seen)), MAX_LENGTH)
    failing_pass = _FAILING_PASS.search(seen.output.diagnostics)
    return f"{cause} (pass {failing_pass[1]})" if failing_pass and _is_native(seen) else cause


def _without_numbers(line: str, words: str, *, even_whole: bool) -> str:
    """Put `*` for numbers that vary. A script's whole numbers are counts, but a compiler's are shapes, and stay."""
    spelt_out = set(_ANY_NUMBER.findall(words))

    def starred(number: re.Match[str]) -> str:
        is_measure = re.search(r"[.e]", number[0]) or _AFTER_A_MEASURE.match(number.string, number.end())
        is_status = number.string.endswith("exit status ", 0, number.start())
        return "*" if (even_whole or is_measure) and number[0] not in spelt_out and not is_status else number[0]

    line = _NAMED_PLACE.sub("", _LONG_FRACTION.sub("", line))
    line = _ANY_NUMBER.sub(starred, _scrub(_TEMPORARY_NAME.sub(r"\1*", line)))
    return _LIST.sub("*", line) if even_whole else line


def _is_native(seen: Observation) -> bool:
    chain = exceptions_of(seen)
    return not chain or bool(VAGUE.search(chain[0].message))


def _crash_cause(seen: Observation) -> str:
    diagnostics = seen.output.diagnostics
    readers = _FATAL + _DIAGNOSTIC if seen.signal == "SIGABRT" else _FATAL
    function = _CRASHED_IN.search(diagnostics)
    place = f" in {function[1] or function[2]}" if function else ""
    return _read(readers, diagnostics) or f"{seen.signal}{place}"


def _error_cause(seen: Observation) -> str:
    if native := native_cause(seen):
        return native
    if chain := exceptions_of(seen):
        return _exception_cause(chain)
    last_line = without_echoes(seen.output.log).strip().rpartition("\n")[2]
    return f"exit status {seen.exit}: {last_line}".rstrip(": ")


def _exception_cause(chain: Sequence[Raised]) -> str:
    """Describe the first exception of the chain that says anything. If none does, say where the last was raised."""
    chain = [raised for raised in chain if raised.name not in _BARE_WRAPPERS] or chain
    for raised in chain:
        if gist := _gist(without_echoes(raised.message)):
            return f"{raised.name}: {gist}"
    return f"{chain[-1].name} in {chain[-1].function}" if chain[-1].function else chain[-1].name


def _unwrapped(chain: tuple[Raised, ...]) -> tuple[Raised, ...]:
    """Give a wrapper the cause that it wraps as its message. Its own may be mostly advice, and the same for all."""
    inner = tuple(itertools.dropwhile(lambda each: WRAPPER.match(f"{each.name}: {each.message}"), chain))
    return (replace(chain[0], message=_exception_cause(inner)),) if 0 < len(inner) < len(chain) else chain


def _gist(message: str) -> str:
    lines = list(filter(None, map(str.strip, message.splitlines())))
    said = (_PREAMBLE.sub("", line, count=1) if _PREAMBLE.match(line) else line for line in lines)
    fallback = next((line for line in lines if not re.match(r"at \d+:\d+:$", line)), "")
    return _read(_IN_MESSAGE, message) or next(filter(None, said), fallback)


def _read(readers: list[Reader], text: str) -> str | None:
    matches = ((re.search(pattern, text, re.MULTILINE), describe) for pattern, describe in readers)
    return next(filter(str.strip, (describe(found) for found, describe in matches if found)), None)


def _scrub(line: str) -> str:
    line = line[: 4 * MAX_LENGTH]
    for pattern, replacement in _NOISE:
        line = re.sub(pattern, replacement, line)
    return line.strip()
