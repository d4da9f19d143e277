"""Reads from a report which chips and releases it is about, and whether a failure is the one that it quotes."""

import functools
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from pytest_gpuregress.config.catalogue import Catalogue
from pytest_gpuregress.config.extensions import EXTENSIONS
from pytest_gpuregress.config.versions import Need
from pytest_gpuregress.errors import BadInput
from pytest_gpuregress.extension import any_of
from pytest_gpuregress.frameworks import FRAMEWORKS
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.judge.signature import MAX_LENGTH, VAGUE
from pytest_gpuregress.text import printable
from pytest_gpuregress.vendors import VENDORS, Chip

MAX_CHIPS = 3
MAX_RELEASES = 3
MIN_WORDS_IN_LOG = 6  # A shorter message could be in any log.

_CLASS = r"\b\w*[a-zA-Z](?:Error|Exception|Failed|Failure|Resources|Exceeded)|Unsupported"
_ERROR = re.compile(
    rf"(?:{_CLASS}): .+|Assertion [`'].+|LLVM ERROR: .+|Check failed: .+|UNREACHABLE executed.*|Segmentation fault"
    r"|Illegal instruction|Internal Compiler Error.+|Internal error: .+"
    r"|(?:^|(?<=[:)] )|(?<=`)|(?<=fatal )|(?<=catastrophic )|(?<=ptxas ))(?:error|fatal) *: .+",
    re.MULTILINE,
)
_SAYS_NOTHING = any_of([VAGUE.pattern, r"Failures have been detected|returned non-zero|raised:$|: at \d+:\d+:$|:$"])
_RELEASE = r"(?:[ .]_*version_*(?: is)?)?[-\s:=*`'\"|(]{1,40}v?(\d+\.\d+(?:\.\d+)?)(?![\dx]|\.\d| ?(?:ms|s|x|%)\b)"
_SEGFAULT, _WRONG = "Segmentation fault", "wrong values"
_WRONG_WORDS = r"(wrong|incorrect|inconsistent|different) (result|output|value|answer|ind[ie])|correctness bug"
_SYMPTOMS = {_SEGFAULT: "segfault|segmentation fault|SIGSEGV", _WRONG: _WRONG_WORDS}
_FAILED_CHECK = re.compile(rf"AssertionError: .*(?i:close|equal|match|diff|wrong|assert )|^{_WRONG}$")
_DEVICE_FAULT = any_of(each.device_fault for each in VENDORS.values())
# A link may end in #L4, and a message may name the chip that the reporter lacks.
_NOT_THE_REPORTERS_CHIP = any_of(
    [r"https?://\S+", *(f"(?:{each.lacks_feature}).*" for each in VENDORS.values() if each.lacks_feature)]
)
_CLAUSE = re.compile(r"(?:(?![.,;!?](?:\s|$)|\b(?:but|while|whereas)\b).)+")
_WORKS = re.compile(r"(?i)\b(works|worked|fine|passes|passed|succeeds|is (ok|good)|last good|correct results?)\b")
_FAILS = re.compile(r"(?i)n't\b|\b(not?|never|until|before|except|fail|crash|abort|broke|break|error|wrong|hang)")
_SETTING = any_of(each.settings for each in EXTENSIONS)
_OF_THE_MACHINE = re.compile(r"(?i)(DEVICES|PLATFORMS?|HOME|PATH|DIR|VERSION)=|dump|debug|verbose|_LOGS?|=(None)?$|/")
# These parts of a signature or a message are ours, or differ from one machine to the next.
_NOT_COMPARED = re.compile(rf"\(pass \w+\)$| at `.*|\S*\.\.\.|\S*/\S*|\bURL\b|(?:{_CLASS}):|^(?:error|fatal) *:")


@dataclass(frozen=True)
class Clues:
    prose: str = ""

    @functools.cached_property
    def errors(self) -> list[str]:
        """Return the messages that the report quotes, with the vague ones last, or else the symptoms that it tells."""
        lines = (line.strip()[: 4 * MAX_LENGTH] for line in printable(self.prose).split("\n"))
        found = dict.fromkeys(_as_quoted(message) for line in lines if (message := _ERROR.search(line)))
        told = [symptom for symptom, words in _SYMPTOMS.items() if re.search(words, self.prose, re.IGNORECASE)]
        return sorted(found, key=lambda message: bool(_SAYS_NOTHING.search(message))) or told

    @property
    def quotes_a_fault(self) -> bool:
        return bool(_DEVICE_FAULT.search(self.prose))

    @property
    def tells_of_wrong_values(self) -> bool:
        return self.errors == [_WRONG]

    @property
    def may_be_about_values(self) -> bool:
        return not self.errors or any(map(_FAILED_CHECK.search, self.errors))

    @property
    def variables(self) -> dict[str, str]:
        """Return the compilers' settings that the report shows, on a command line or in a listing."""
        shown = re.findall(r"\b([A-Z]+_\w+)(?:=|: )(?:\"([^\"\n]*)\"|'([^'\n]*)'|([\w=,.-]+))", self.prose)
        settings = {name: "".join(value) for name, *value in reversed(shown) if _SETTING.match(name)}
        return {name: value for name, value in settings.items() if not _OF_THE_MACHINE.search(f"{name}={value}")}

    def quotes(self, result: Result) -> bool:
        """Tell whether the report has the result's failure. Numbers and paths may differ, but no word may."""
        if not self.errors or not (signature := result.signature):
            return False
        if result.outcome == "wrong" and self.may_be_about_values:
            return True
        if result.signal == "SIGSEGV":
            return bool(re.search(_SYMPTOMS[_SEGFAULT], self.prose, re.IGNORECASE))
        ours, telling = _words(signature), [each for each in self.errors if not _SAYS_NOTHING.search(each)]
        if len(ours) > 2 and any(_holds(_words(line), ours) for line in self.prose.split("\n")):
            return True
        logged = [_words(line) for line in result.log.split("\n")]
        for theirs in filter(None, map(_words, telling or filter(VAGUE.search, self.errors))):
            is_distinct = len(theirs) >= MIN_WORDS_IN_LOG or not telling
            if _holds(ours, theirs) or (is_distinct and any(_holds(line, theirs) for line in logged)):
                return True
        return signature in self.errors

    def main_package(self, needs: Sequence[Need]) -> tuple[str, list[str]]:
        """Return the first of the needs whose release is reported, with those releases, or else the first with none."""
        compilers = [need for need in needs if any(need.name in each.installed_as for each in FRAMEWORKS)]
        named = ((need.name, self._releases(need.name)) for need in compilers or needs[:1])
        return next((pair for pair in named if pair[1]), (needs[0].name if needs else "", []))

    def _releases(self, package: str) -> list[str]:
        """Return the package's releases that the report names. A nightly build counts as the release that it led to."""
        own = (each.release_mention for each in FRAMEWORKS if package in each.installed_as)
        name = rf"(?<![\w/-])(?:py|pytorch-)?{re.escape(package)}(?:-(?!\d)[\w/]+)?"
        pattern = next(filter(None, own), name + _RELEASE)
        found = list(dict.fromkeys(re.findall(pattern, _less_what_works(self.prose), re.IGNORECASE)))
        return [each for each in found if not any(other.startswith(f"{each}.") for other in found)][:MAX_RELEASES]

    def chips(self, source: str, catalogue: Catalogue) -> tuple[list[Chip], str]:
        """Return the chips that the report is about, one of each architecture, and why."""
        prose = _NOT_THE_REPORTERS_CHIP.sub("", self.prose)
        for table, text, why in (
            ("fixed_targets", source, "its code compiles for that"),
            ("products", prose, "the report says {}"),
            ("hints", source, "its code has {}"),
            ("hints", prose, "the report says {}"),
        ):
            tables = (getattr(vendor, table) for vendor in VENDORS.values())
            mentions = sorted((one for each in tables for one in _mentions(each, text, catalogue)), key=lambda m: m[0])
            if text is prose and all(_less_what_works(prose)[at].isspace() for at, _, _ in mentions):
                continue
            firsts: dict[str, tuple[str, Chip]] = {}
            for _, words, chip in mentions:
                firsts.setdefault(chip.arch, (words, chip))
            if named := list(firsts.values())[:MAX_CHIPS]:
                return [chip for _, chip in named], why.format(" and ".join(f'"{words}"' for words, _ in named))
        return [], ""


@functools.lru_cache(1)
def _less_what_works(prose: str) -> str:
    """Blank out the clauses that tell where the code works, as in "it worked with 3.1, but aborts now"."""
    return _CLAUSE.sub(
        lambda clause: " " * len(clause[0]) if _WORKS.search(clause[0]) and not _FAILS.search(clause[0]) else clause[0],
        prose,
    )


def _as_quoted(message: re.Match[str]) -> str:
    """Return the message, less the rest of a sentence that has it in backticks."""
    is_in_backticks = message.string.count("`", 0, message.start()) % 2 and not message[0].startswith("Assertion `")
    return (message[0].partition("`")[0] if is_in_backticks else message[0]).strip("` ")


def _mentions(table: Mapping[str, str], text: str, catalogue: Catalogue) -> Iterator[tuple[int, str, Chip]]:
    for pattern, template in table.items():
        for found in re.finditer(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", text, re.IGNORECASE):
            try:
                chip = catalogue.model(found[0]) or catalogue.resolve(found.expand(template))[0]
            except BadInput:  # It only looks like an architecture.
                continue
            yield found.start(), " ".join(found[0].split()), chip


def _words(message: str) -> list[str]:
    return re.findall(r"[a-z]\w*[a-z]", _NOT_COMPARED.sub(" ", message[: 4 * MAX_LENGTH]).lower())


def _holds(words: Sequence[str], part: Sequence[str]) -> bool:
    rest = iter(words)
    return all(word in rest for word in part)
