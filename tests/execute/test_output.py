import re
import threading

import pytest

from pytest_gpuregress import patterns
from pytest_gpuregress.config.rules import Rule
from pytest_gpuregress.execute.output import BATCH, LOG_HEAD, LOG_TAIL, OVERLAP, OutputScanner

(PATTERN,) = Rule(match="the (known) bug").patterns
ECHO = '  File "a.py", line 2, in f\n    check("the (known) bug")\nNameError: check\n'


def scan(*chunks):
    scanner = OutputScanner([PATTERN])
    for chunk in chunks:
        scanner.feed(chunk.encode())
    return scanner.finish([])


@pytest.mark.parametrize(
    ("text", "is_seen"),
    [
        ("it is the   (known)\r\n  bug", True),
        ("\x1b[31mthe\x1b[0m (known) bug", True),
        ('  File "a.py", line 2, in f\n    f()\nRuntimeError: the (known) bug', True),
        ("a.py:3:4: error: the (known) bug\n    x = 1\n    ^\n", True),
        ("a.py:3:4: error: the (known) bug\n    ^\n", True),
        ("CompilationError: at 2:4:\ndef k():\n    x\n    ^\nthe (known) bug", True),
        ("ValueError: the (known) bug\n    ^", True),
        ("a.mlir:3:4: error: got 'f32', the (known) bug\n  ^", True),
        ("mismatch:\n  row | got\n    3 | the (known) bug\n", True),
        ("k.cu(9): error: other\n      argument types are: (int)\n  f(); // the (known) bug\n  ^\n", False),
        (ECHO, False),
        ("TypeError: other\n\n  def k(x):\n>     x[0] = 1\n      # the (known) bug\n", False),
        ('    |   File "a.py", line 2, in f\n    |     g("the (known) bug")\n    | NameError', False),
        ('  File "a.py", line 2, in f\n    g(\n        "the (known) bug"\n    )\nNameError', False),
        ("a.py:3: UserWarning: old\n  warn('the (known) bug')\n", False),
        ("a.py:3:4: error: other\n    x = 1  # the (known) bug\n    ^~~~\n", False),
        ("CompilationError: at 3:4:\ndef k():\n    # the (known) bug\n    x\n    ^\nother", False),
        ("a.c:3:4: error: other\n    3 | f(); // the (known) bug\n      | ^\n", False),
    ],
)
def test_match_sees_messages_and_not_quoted_source(text, is_seen):
    assert (PATTERN in scan(text).found) is is_seen


@pytest.mark.parametrize(("text", "is_seen"), [("the\n(known)\nbug\n", True), (ECHO, False)])
def test_it_does_not_matter_where_a_batch_ends(text, is_seen):
    filler = "x" * 63 + "\n"
    for offset in range(len(text)):
        for held_back in (0, OVERLAP):
            rest = text[offset:] + filler * (OVERLAP // len(filler) + 1)
            output = scan(filler * (BATCH // len(filler) + 1) + text[:offset] + rest[:held_back], rest[held_back:])
            assert (PATTERN in output.found) is is_seen, (offset, held_back)


def test_the_log_is_bounded_and_keeps_both_ends():
    output = scan("first", *["x" * 2**16] * 40, "the (known) bug", *["x" * 2**16] * 40, "last")
    assert PATTERN in output.found
    assert output.log[:5] == "first"
    assert output.log[-4:] == "last"
    assert len(output.log) < LOG_HEAD + LOG_TAIL + 50


def test_a_regex_that_backtracks_costs_only_its_own_cell(project):
    endless = {"expect": {"regex": r"^(a|aa|\w\w)+(b|c)$"}}
    project.cases(endless=("print('a' * 200 + '!b'); raise KeyError", endless), other="")
    run = project.run()
    assert run.verdicts == {"endless": "broken", "other": "ok"}
    assert "was stopped after searching for 2 s" in run.results["endless/current/cpu"]["reason"]


def test_a_search_is_not_stopped_for_the_work_of_another_thread(monkeypatch):
    monkeypatch.setattr(patterns, "LIMIT_SECONDS", 0.1)
    busy = threading.Timer(0.05, re.search, ["(a|aa)+b", "a" * 32])
    busy.start()
    while busy.is_alive():
        assert PATTERN in scan("the (known) fix\n" * 5000, "the (known) bug").found
