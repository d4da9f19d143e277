"""Lists the single changes that can be made to a script. Each is an edit of its syntax tree."""

import ast
import re
from collections import defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

from pytest_gpuregress.frameworks import Option, Variations
from pytest_gpuregress.triage.syntax import Edit, Replacement, Slot, applied, slots

SIZES = (16, 32, 64, 128, 8, 4, 2, 1, 256)
_SIZES_TO_CHANGE = [2**power for power in range(1, 13)]


class Tweak(NamedTuple):
    words: str
    edit: Edit


def remedies(tree: ast.Module, known: Variations, vendor: str) -> Iterator[Tweak]:
    """Yield the changes that may be a work-around, with those that a user would mind least first."""
    # Every option's likeliest value comes before any option's second.
    options = filter(None, chain(*zip_longest(*_options(tree, known, vendor).values())))
    return chain(options, _variables(tree, known), _sizes(tree), _dtypes(tree, known))


def by_kind(tree: ast.Module, known: Variations, vendor: str) -> dict[str, list[Tweak]]:
    """Return every change but those of variables, which cost a fresh interpreter. Each option is a kind of its own."""
    kinds = {
        **_options(tree, known, vendor),
        "size": _sizes(tree),
        "dtype": _dtypes(tree, known),
        "kindred": _kindred(tree, known),
        "switch": _switches(tree),
        "wrapper": _wrappers(tree, known),
    }
    return {kind: listed for kind, changes in kinds.items() if (listed := list(changes))}


def standalone(source: str, args: Sequence[str], variables: Mapping[str, str]) -> str:
    """Write a case's arguments and variables into its script, so that a finding needs nothing beside it."""
    tree = ast.parse(source)
    edit = []
    for slot in slots(tree):
        match slot.value:
            case ast.Compare(ast.Constant(str(flag)), [ast.In() | ast.NotIn() as test], [ast.Attribute(attr="argv")]):
                edit.append(slot.holding(ast.Constant((flag in args) == isinstance(test, ast.In))))
    tree = ast.parse(text := applied(tree, edit))
    if ast.get_docstring(tree) is not None:  # It tells of the case's bug, and a variation may have another.
        del tree.body[0]
    settings = [f"import sys; sys.argv[1:] = {list(args)!r}"] * bool(args and re.search("argv|parse_args", text))
    return applied(tree, _opening_with(tree, [*settings, *map(_setting, variables.items())]))


def _options(tree: ast.Module, known: Variations, vendor: str) -> dict[str, list[Tweak]]:
    found = defaultdict(list)
    for option in (each for each in known.options if each.vendor in ("", vendor)):
        calls, where = _calls(tree, option.call), f" in {option.callee}" * bool(option.callee)
        if option.callee:  # Elsewhere than in a kernel, which is always decorated, the name is Python's own.
            kernels = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef) and node.decorator_list)
            calls = [call for kernel in kernels for call in _calls(kernel, option.call)]
        for value in option.values if calls else ():
            edit = [each for call in calls for each in _with_keyword(call, option, value)]
            found[option.name + where].append(Tweak(f"{option.name}={value!r}{where}", edit))
    return found


def _with_keyword(call: ast.Call, option: Option, value: str | int) -> Iterator[Replacement]:
    others = [each for each in call.keywords if each.arg != option.name]
    yield call, "keywords", [*others, ast.keyword(option.name, ast.Constant(value))]
    if option.callee:
        yield call, "func", _expression(option.callee)


def _variables(tree: ast.Module, known: Variations) -> Iterator[Tweak]:
    for variable in known.variables:
        yield Tweak("=".join(variable), _opening_with(tree, [_setting(variable)]))


def _sizes(tree: ast.Module) -> Iterator[Tweak]:
    """Change a size everywhere at once, since shapes must agree, or only where a name is given to it."""
    uses, names = defaultdict(list), dict(_named_constants(tree))
    for node in ast.walk(tree):
        if isinstance(node, ast.Constant) and type(node.value) is int and node.value in _SIZES_TO_CHANGE:
            uses[node.value].append(node)
    for new in SIZES:
        for old, nodes in sorted(uses.items(), reverse=True):
            if new != old:
                yield from (Tweak(f"{names[node]}={new}", [(node, "value", new)]) for node in nodes if node in names)
                if len(nodes) > 1 or nodes[0] not in names:
                    yield Tweak(f"{new} for {old}", [(node, "value", new) for node in nodes])


def _named_constants(tree: ast.Module) -> Iterator[tuple[ast.expr, str]]:
    for node in ast.walk(tree):
        match node:
            case ast.keyword(str(name), value) if not name.startswith("num_"):
                yield value, name
            case ast.Assign([ast.Name(name)], value):
                yield value, name
            case ast.Assign([ast.Tuple(targets)], ast.Tuple(values)):
                yield from zip(values, map(ast.unparse, targets), strict=False)


def _dtypes(tree: ast.Module, known: Variations) -> Iterator[Tweak]:
    return _swaps(tree, known.dtypes)


def _kindred(tree: ast.Module, known: Variations) -> Iterator[Tweak]:
    return chain.from_iterable(_swaps(tree, [(word, word) for word in group]) for group in known.kindred)


def _swaps(tree: ast.Module, words: Sequence[tuple[str, str]]) -> Iterator[Tweak]:
    """Put one word for another, everywhere and then in each place. A word is spelt as an attribute and as a string."""
    uses = {word: [node for node in ast.walk(tree) if _spelling(node) in word] for word in words}
    for new in words:
        for old, nodes in uses.items():
            edit: list[Replacement] = [
                (node, "attr", new[0]) if isinstance(node, ast.Attribute) else (node, "value", new[1]) for node in nodes
            ]
            if edit and new != old:
                yield Tweak(f"{new[0]} for {old[0]}", edit)
                yield from (Tweak(f"{new[0]} for one {old[0]}", [each]) for each in edit if len(edit) > 1)


def _spelling(node: ast.AST) -> object:
    return node.attr if isinstance(node, ast.Attribute) else node.value if isinstance(node, ast.Constant) else None


def _switches(tree: ast.Module) -> Iterator[Tweak]:
    """Flip a truth value or an axis."""
    for node in ast.walk(tree):
        match node:
            case ast.Constant(bool(value)):
                yield Tweak(f"{not value} for {value}", [(node, "value", not value)])
            case ast.keyword("axis", ast.Constant(0 | 1) as axis):
                yield Tweak(f"axis={int(not axis.value)}", [(axis, "value", int(not axis.value))])
            case ast.Call(ast.Attribute(attr=name), [_, ast.Constant(0 | 1) as axis]):
                yield Tweak(f"{int(not axis.value)} in {name}(...)", [(axis, "value", int(not axis.value))])


def _wrappers(tree: ast.Module, known: Variations) -> Iterator[Tweak]:
    for callee, forms in known.wrappers.items():
        for slot in filter(_holds_a_call_of(callee), slots(tree)):
            for form in forms:
                wrapped = _expression(form.format(ast.unparse(slot.value)))
                yield Tweak(form.format("..."), [slot.holding(wrapped)])


def _holds_a_call_of(callee: str) -> Callable[[Slot], object]:
    return lambda slot: isinstance(slot.value, ast.Call) and re.fullmatch(callee, ast.unparse(slot.value.func))


def _calls(root: ast.AST, callee: str) -> list[ast.Call]:
    calls = (node for node in ast.walk(root) if isinstance(node, ast.Call))
    return [call for call in calls if re.fullmatch(callee, ast.unparse(call.func))]


def _opening_with(tree: ast.Module, statements: Sequence[str]) -> Edit:
    at = sum(isinstance(each, ast.ImportFrom) and each.module == "__future__" for each in tree.body)
    return [(tree, "body", [*tree.body[:at], *ast.parse("\n".join(statements)).body, *tree.body[at:]])]


def _setting(variable: tuple[str, str]) -> str:
    return "import os; os.environ[{!r}] = {!r}".format(*variable)


def _expression(text: str) -> ast.expr:
    return ast.parse(text, mode="eval").body
