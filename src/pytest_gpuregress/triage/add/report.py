"""Splits a bug report into its blocks of code and the rest. Reports are seldom valid Markdown, so this is lenient."""

import ast
import html
import json
import re
import textwrap
from dataclasses import dataclass

_FENCED = re.compile(
    r"^[ \t]*(?P<fence>`{3,}|~{3,})(?P<label>[^\n`]*)\n(?P<code>(?s:.*?))(?:(?P=fence)|\Z)", re.MULTILINE
)
_BACKTICKED = re.compile(r"(?<!`)`{1,2}\n?(?P<code>(?:import |from \S+ import |#include|@|def )[^`]*\n[^`]*)`+")
_PREFORMATTED = re.compile(r"<pre\b[^>]*>(?:<code\b[^>]*>)?(.*?)(?:</code>)?</pre>", re.DOTALL)
_BARE = re.compile(r"^(?P<code>(?:>>> )?(?:import \w|from \S+ import )(?s:.*))", re.MULTILINE)
_IN_ANOTHER_LANGUAGE = re.compile(r"\s*%%(?!time|capture)")
_INDENTED = re.compile(r"^(?P<code>(?: {4}|\t).*(?:\n(?:(?: {4}|\t).*| *$))*)", re.MULTILINE)


@dataclass(frozen=True, order=True)
class Excerpt:
    """This is one block of a report, which may hold code or output."""

    line: int
    text: str
    label: str = ""  # A fence gave this as its language.


def as_plain_markdown(report: str) -> str:
    """Undo a quoted reply and HTML's own code blocks. Each line keeps its number."""
    report = re.sub(r"(?m)^>(?: |$)", "", re.sub("\r\n?", "\n", report).replace("\xa0", " "))
    return _PREFORMATTED.sub(lambda found: f"```{html.unescape(found[1])}```", report)


def notebook_as_report(notebook: str) -> str:
    """Return a notebook's text, then its code as one block, then its outputs. Raise ValueError if it is no notebook."""
    texts, code, outputs = [], [], []
    try:
        for cell in json.loads(notebook)["cells"]:
            source = "".join(cell["source"])
            if cell["cell_type"] != "code":
                texts.append(source)
            elif not _IN_ANOTHER_LANGUAGE.match(source):
                code.append(source)
            for each in cell.get("outputs", ()):
                outputs.append(
                    f"{each['ename']}: {each['evalue']}" if "ename" in each else "".join(each.get("text", ""))
                )
    except (KeyError, TypeError, AttributeError, RecursionError) as error:
        raise ValueError("its cells are not as Jupyter writes them") from error
    return "\n\n".join([*texts, "````python", *code, "````", *outputs])


def excerpts_of(report: str) -> list[Excerpt]:
    """Return the blocks in their order: fenced, in backticks, with no mark at all, or indented."""
    excerpts, rest = [], report
    for form in (_FENCED, _BACKTICKED, _BARE, _INDENTED):
        at = 0
        while found := form.search(rest, at):
            start, end = found.span()
            line, text = 1 + rest.count("\n", 0, found.start("code")), found["code"]
            label = found.groupdict().get("label", "").strip()
            if re.match(r"import |from |#include|@", label):  # The code begins on the line of its fence.
                line, text, label = line - 1, f"{label}\n{text}", ""
            if form is _BARE:
                text = _while_it_is_python(text)
                end = start + max(len(text), 1)
            excerpts.append(Excerpt(line, textwrap.dedent(text), label.lower()))
            # The lines stay, empty, so that later blocks keep their numbers.
            rest, at = rest[:start] + "\n" * rest.count("\n", start, end) + rest[end:], start
    return sorted(each for each in excerpts if each.text.strip())


def _while_it_is_python(text: str) -> str:
    """Return the lines before the prose goes on. A transcript has its prompts to tell code from output."""
    lines = text.splitlines(keepends=True)
    while lines and not text.startswith(">>> "):
        try:
            ast.parse("".join(lines))
            break
        except SyntaxError as error:
            del lines[min(error.lineno or 1, len(lines)) - 1 :]
    return "".join(lines)
