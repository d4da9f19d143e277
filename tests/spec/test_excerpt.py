"""Each large file here has a fault near its start, which only a whole reading would meet first."""

import json
import random
from functools import partial
from itertools import islice

import pytest
import yaml

from pytest_gpuregress.errors import BadInput, Mistakes
from pytest_gpuregress.spec import document, excerpt, limits

CASES = "".join(f"  bug-{n}:\n    title: {'Tom & Jerry [1] ' * 8}\n    tags: [a]\n" for n in range(2000))
START = f"cases:\n  early: {{title: *unknown}}\n{CASES}  last:\n"
DEEP = "[" * 120 + "]" * 120
STAIRS = "".join(f"{' ' * (6 + step)}a:\n" for step in range(120))
BOMB = "    a0: &a0 [1]\n" + "".join(f"    a{n + 1}: &a{n + 1}\n" + f"    - *a{n}\n" * 10 for n in range(8))
SPREAD = "".join(f"    a{n}: &a{n} [{'a,' * 45}]\n    b{n}: [{f'*a{n},' * 130}]\n" for n in range(900))
WIDE = f"x-wide: &wide [{'a, ' * 3000}]\n"


@pytest.fixture
def read(tmp_path):
    def read(text):
        (tmp_path / "index.yaml").write_bytes(text.encode())
        return document.read_document(tmp_path / "index.yaml", Mistakes())

    return read


@pytest.mark.parametrize("line_end", ["\n", "\r\n"])
@pytest.mark.parametrize(
    ("text", "message"),
    [
        (f"{START}    a: {DEEP}\n", ":6004: nested more"),
        (f"{START}    a: {'{a: [' * 60}{']}' * 60}\n", ":6004: nested more"),
        (f"{START}    a:\n      {'- ' * 120}a\n", ":6005: nested more"),
        (f"{START}    a:\n{STAIRS}", ":6101: nested more"),
        (f"{START}    e:\n    - &e a\n    t: 'one\n      &two'\n    a: {DEEP}\n", ":6008: nested more"),
        (START + BOMB, ":6073: aliases expand"),
        (WIDE + START.replace("[a]", "*wide"), ":1: aliases expand"),
        (WIDE + START.replace("[a]", "[*wide]"), ":1: aliases expand"),
        (WIDE + START.replace("[a]", "*wide") + "    a: &last a\n", ":1: aliases expand"),
        (f"{START}    a: {'[[], ' * 120}{']' * 120}\n", ":6004: nested more"),
        (f"{START}    a: {'[' * 300_000}\n", ":6004: nested more"),
        (f"{START}    a:\n" + "      [\n" * 120, ":6102: nested more"),
        (START.replace("[a]", "&tags [a]", 900) + BOMB, ":6073: aliases expand"),
        (START.replace("[a]", "&tags [a]"), ":3005: more than 1,000 anchors"),
        (f"{START}{SPREAD}", "aliases expand"),
        ("x-wide: &wide a\n" + WIDE + START.replace("[a]", "*wide"), ":2: aliases expand"),
        (f"{START}    a: &a 1\n" + "".join(f"    a{n}: &a [*a]\n" for n in range(120)), ":6106: nested more"),
        ("x-a: &a [\n  a,\n]\n" + START + BOMB, ":6076: aliases expand"),
        (WIDE + START.replace("[a]", "{a: 'from #1', b: *wide}"), ":1: aliases expand"),
        ("# a: &a b\n" * 3000 + START + BOMB, ":9073: aliases expand"),
        (f"{START}    a:\n      &long\n" + "      - a\n" * 20_000, ":6004: anchors mark more"),
        ("%YAML 1.2\n---\n" + f'["\0", "{"a" * 2**19}", {DEEP}]', ":3: nested more"),
        (START.replace("[a]", f"[a,\n{' ' * 48}b]") + f"    a:\n{STAIRS}", ":8101: nested more"),
        (f"{START}    a: &long [{'a, ' * 200_000}]\n", ":6004: anchors mark more"),
        (f"{START}    a: &long\n" + "    - a\n" * 200_000, ":6004: anchors mark more"),
        (f"{START}    a: &long {'a' * 100_001}\n", ":6004: anchors mark more"),
        (f"{START}    a: &a 1\n    b: [{'*a, ' * 500_001}]\n", ":6004: more than 500,000 aliases"),
    ],
    ids=[
        "brackets",
        "braces",
        "dashes",
        "indentation",
        "after anchors",
        "aliases of aliases",
        "one alias in every case",
        "the same, in a list",
        "the same, above another anchor",
        "brackets beside others",
        "a line of any length",
        "a bracket on each line",
        "among many anchors",
        "an anchor in every case",
        "aliases spread over many anchors",
        "an anchor whose name was used before",
        "a chain of aliases",
        "after a closing bracket on its own line",
        "aliases after a quoted #",
        "after anchors in comments",
        "an anchor on its own line",
        "JSON with a header",
        "among many long indents",
        "an anchor on a long line",
        "an anchor on many lines",
        "an anchor on a long text",
        "nothing but aliases",
    ],
)
def test_an_excess_at_the_end_is_found_without_reading_the_rest(read, text, message, line_end):
    with pytest.raises(BadInput, match=message):
        read(text.replace("\n", line_end))


@pytest.mark.parametrize(
    "text",
    [
        f"{START}    a: '{DEEP}'\n",
        f"{START}    a: like {DEEP}\n",
        f'{START}    a: "one\n      two\n      {DEEP}"\n',
        f"{START}    a: |\n      one\n      {DEEP}\n{STAIRS}  {BOMB.replace(chr(10), chr(10) + '  ')}",
        f"{START}# {DEEP}\n    a: |\n      {DEEP}\n",
        WIDE + START.replace("[a]", "[a]  # was: *wide"),
        "x-wide: &wide a\n" + START.replace("[a]", "*wide") + WIDE,
        "x-note: &note |+\n  a\n" + START + "    - a\n" * 200_000 + WIDE,
        START + WIDE.replace("[", "\n- [") + "# a\n" * 50_000 + "x-more: a\n",
        WIDE + "x-again:\t&wide a\n" + START.replace("[a]", "*wide"),
        WIDE + START.replace("[a]", "[a]\n    # b: ['c', *wide]"),
    ],
    ids=[
        "quoted",
        "plain",
        "over lines",
        "a block",
        "a comment",
        "a comment's alias",
        "a name used again",
        "anchors far apart",
        "comments after an anchor",
        "a name used again after a tab",
        "a line that is commented out",
    ],
)
def test_text_that_only_looks_like_an_excess_is_none(read, text):
    with pytest.raises(BadInput, match="unknown names no anchor"):
        read(text)


def random_tree(chance, depth, made):
    if depth <= 0:
        return chance.choice(
            [
                "a",
                "-1",
                DEEP,
                f"a\n{DEEP}\n",
                STAIRS,
                BOMB,
                "- " * 120,
                '", ' + DEEP,
                "' &a",
                "# *a",
                "a's",
                "a: ",
                '5" a',
                "\\",
            ]
        )
    if made and chance.random() < 0.2:
        return chance.choice(made)
    parts = [
        random_tree(chance, depth - 1 if at == 0 else chance.randint(0, min(depth - 1, 2)), made) for at in range(3)
    ]
    chance.shuffle(parts)
    tree = parts if chance.random() < 0.5 else dict(zip(("a", "-b", "c"), parts, strict=True))
    if made is not None:
        made.append(tree)
    return tree


def extent(tree, seen):
    """Its values with aliases written out, its depth, and the values that aliases add."""
    if isinstance(tree, str):
        return 1, 0, 0
    if id(tree) in seen:
        return *seen[id(tree)], seen[id(tree)][0]
    parts = [extent(part, seen) for part in (tree.values() if isinstance(tree, dict) else tree)]
    sizes, depths, added = zip(*parts, strict=True)
    seen[id(tree)] = 1 + sum(sizes), 1 + max(depths)
    return *seen[id(tree)], sum(added)


def dump_yaml(**style):
    return partial(yaml.dump, Dumper=yaml.CDumper, sort_keys=False, **style)


def dump_json(**style):
    return partial(json.dumps, **style)


YAML_WRITERS = [
    dump_yaml(default_flow_style=flow, default_style=quote, indent=indent)
    for flow in (None, False, True)
    for quote, indent in [(None, 2), (None, 4), ("|", 2), ('"', 2), ("'", 2)]
]
JSON_WRITERS = [dump_json(), dump_json(indent=2), dump_json(separators=(",", ":"))]


@pytest.mark.parametrize("write", YAML_WRITERS + JSON_WRITERS)
def test_a_large_file_that_just_meets_the_limits_is_read(read, monkeypatch, write):
    chance = random.Random(0)
    for _ in range(15):
        top = random_tree(chance, chance.randint(1, 30), [] if write in YAML_WRITERS else None)
        tree = {"top": top, "padding": "a" * excerpt.QUICKLY_READ}
        _, depth, added = extent(tree, {})
        monkeypatch.setattr(excerpt, "MAX_DEPTH", depth)
        monkeypatch.setattr("pytest_gpuregress.spec.tree.MAX_DEPTH", depth)
        monkeypatch.setattr(limits, "MAX_ALIASED_NODES", added)
        monkeypatch.setattr(limits, "MAX_ANCHORED_LENGTH", limits.MAX_BYTES)
        assert read(write(tree)).value.keys() == tree.keys()


def written_with(write, last):
    cases = {f"bug-{n}": {"title": 'Tom\'s "dot" #1 & [x' * 12, "tags": ["a"]} for n in range(1000)}
    copies = {name: {"tags": case["tags"]} for name, case in islice(cases.items(), 500)}  # each with an anchor
    return write({"early": "FAULT", "cases": cases, "x-copies": copies, "x-last": last}).replace("FAULT", "\0")


@pytest.mark.parametrize("write", YAML_WRITERS + JSON_WRITERS)
@pytest.mark.parametrize("wrap", [lambda inner: [["a"], inner], lambda inner: {"a": {"b": "c"}, "d": inner}])
def test_one_level_too_many_is_found_early_however_it_was_written(read, write, wrap):
    last = ["a"]
    for _ in range(limits.MAX_DEPTH - 2):
        last = wrap(last)
    with pytest.raises(BadInput, match="control character"):
        read(written_with(write, last))
    with pytest.raises(BadInput, match="nested more"):
        read(written_with(write, [last]))


@pytest.mark.parametrize("write", YAML_WRITERS)
def test_aliases_of_aliases_are_found_early_however_they_were_written(read, write):
    levels = [["a"]]
    for _ in range(8):
        levels.append([levels[-1]] * 10)
    with pytest.raises(BadInput, match="aliases expand"):
        read(written_with(write, levels))
