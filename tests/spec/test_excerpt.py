"""Each large file here has a fault on its second line, which only a whole reading would meet first."""

import random

import pytest
import yaml

from pytest_gpuregress.errors import BadInput, Mistakes
from pytest_gpuregress.spec import document, excerpt

CASES = "".join(f"  bug-{n}:\n    title: {'Tom & Jerry [1] ' * 8}\n    tags: [a]\n" for n in range(2000))
START = f"cases:\n  early: {{title: *unknown}}\n{CASES}  last:\n"
DEEP = "[" * 40 + "]" * 40
STAIRS = "".join(f"{' ' * (6 + step)}a:\n" for step in range(40))
BOMB = "    a0: &a0 [1]\n" + "".join(f"    a{n + 1}: &a{n + 1}\n" + f"    - *a{n}\n" * 10 for n in range(8))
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
        (f"{START}    a: {'{a: [' * 20}{']}' * 20}\n", ":6004: nested more"),
        (f"{START}    a:\n      {'- ' * 40}a\n", ":6005: nested more"),
        (f"{START}    a:\n{STAIRS}", ":6034: nested more"),
        (START + BOMB, ":6073: aliases expand"),
        (WIDE + START.replace("[a]", "*wide"), ":1: aliases expand"),
    ],
    ids=["brackets", "braces", "dashes", "indentation", "aliases of aliases", "one alias in every case"],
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
    ],
    ids=["quoted", "plain", "over lines", "a block", "a comment", "a comment's alias", "a name used again"],
)
def test_text_that_only_looks_like_an_excess_is_none(read, text):
    with pytest.raises(BadInput, match="unknown names no anchor"):
        read(text)


def _random_tree(chance, depth, made):
    if depth <= 0:
        return chance.choice(["a", DEEP, f"a\n{DEEP}\n", STAIRS, BOMB, "- " * 40, '", ' + DEEP, "' &a", "# *a0"])
    if made and chance.random() < 0.1:
        return chance.choice(made)
    parts = [_random_tree(chance, depth - 1 if at == 0 else chance.randint(0, 1), made) for at in range(3)]
    chance.shuffle(parts)
    made.append(parts if chance.random() < 0.5 else dict(zip("abc", parts, strict=True)))
    return made[-1]


@pytest.mark.parametrize("seed", range(10))
def test_looking_first_refuses_nothing_that_reading_would_take(read, seed):
    def is_taken(text):
        try:
            return bool(read(text))
        except BadInput:
            return False

    chance = random.Random(seed)
    for _ in range(20):
        style = {"default_style": chance.choice([None, "|", '"']), "default_flow_style": chance.choice([None, False])}
        tree = {"top": _random_tree(chance, chance.randint(1, 45), [])}
        text = yaml.dump(tree, Dumper=yaml.CDumper, indent=chance.choice([2, 4]), **style)
        assert is_taken(f"{text}padding: {'a' * excerpt.MAX_LENGTH}") == is_taken(text)
