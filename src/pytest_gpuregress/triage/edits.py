"""Ways to make a Python script smaller, on its syntax tree. The boldest come first."""

import ast
import builtins
import functools
import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

Edit = Sequence[tuple[ast.AST, str, Any]]  # nodes' fields, and their new values
Pass = Callable[[ast.Module], Iterator[Edit]]

MAX_WIDTH = 110
_DEFINITIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_ALWAYS_BOUND = {*dir(builtins), "__file__"}


def applied(tree: ast.Module, edit: Edit) -> str:
    """The tree is left as it was."""
    old = [(node, field, getattr(node, field)) for node, field, _ in edit]
    try:
        for node, field, value in edit:
            setattr(node, field, value)
        text = ast.unparse(ast.fix_missing_locations(tree)) + "\n"
        return re.sub(r"(?m)^( .*\n)(?=\w)(?!else|elif|except|finally)", r"\1\n", text)  # a blank line after a block
    finally:
        for node, field, value in reversed(old):
            setattr(node, field, value)


def unbound(source: str) -> set[str] | None:
    """Names that it reads and never binds, so that it need not be run to know that it fails. None for bad syntax."""
    try:
        nodes = list(ast.walk(ast.parse(source)))
    except (SyntaxError, ValueError):
        return None
    return _read(nodes) - {name for node in nodes for name in _bound(node)} - _ALWAYS_BOUND


def unused(tree: ast.Module) -> Iterator[Edit]:
    """All that nothing reads, at once; and then only the definitions and imports."""
    read = _read(list(ast.walk(tree)))
    for kinds in ((*_DEFINITIONS, ast.Import, ast.ImportFrom, ast.Assign), (*_DEFINITIONS, ast.Import, ast.ImportFrom)):

        def is_dead(statement: ast.stmt, kinds: tuple[type, ...] = kinds) -> bool:
            targets = statement.targets if isinstance(statement, ast.Assign) else [statement]
            inner = (
                [statement] if isinstance(statement, _DEFINITIONS) else [n for each in targets for n in ast.walk(each)]
            )
            names = {name for node in inner for name in _bound(node)}
            return isinstance(statement, kinds) and bool(names) and names.isdisjoint(read)

        yield [_block(node, field, [each for each in body if not is_dead(each)]) for node, field, body in _blocks(tree)]


def statements(tree: ast.Module) -> Iterator[Edit]:
    """Halves of each block, then quarters, down to single statements; the last first, since it uses the others."""
    blocks = list(_blocks(tree))
    size = 1 << max(len(body) for _, _, body in blocks).bit_length()
    while size := size // 2:
        for node, field, body in (each for each in blocks if size == 1 or size < len(each[2])):
            yield from (
                [_block(node, field, body[: max(end - size, 0)] + body[end:])] for end in range(len(body), 0, -size)
            )


def branches(tree: ast.Module) -> Iterator[Edit]:
    """A branch or body in place of its `if`, loop, `with` or `try`; a function's body in place of its one call."""
    functions = {node.name: node for node in tree.body if isinstance(node, ast.FunctionDef) and not node.decorator_list}
    for node, field, body in _blocks(tree):
        for at, statement in enumerate(body):
            inner = (
                []
                if isinstance(statement, _DEFINITIONS)
                else [getattr(statement, name, []) for name in ("body", "orelse")]
            )
            match statement:
                case ast.Expr(ast.Call(ast.Name(name))) if name in functions and node is tree:
                    rest = [
                        [each for each in part if each is not functions[name]] for part in (body[:at], body[at + 1 :])
                    ]
                    yield [_block(node, field, [*rest[0], *functions[name].body, *rest[1]])]
            yield from ([_block(node, field, [*body[:at], *each, *body[at + 1 :]])] for each in inner if each)


def arguments(tree: ast.Module) -> Iterator[Edit]:
    """A parameter that is not read, with what every call passes for it; then any one argument or decorator."""
    calls = [node for node in ast.walk(tree) if isinstance(node, ast.Call)]
    for function in (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)):
        signature, read = function.args, _read([node for each in function.body for node in ast.walk(each)])
        own = [call for call in calls if getattr(getattr(call.func, "value", call.func), "id", None) == function.name]
        for at, parameter in reversed(list(enumerate(signature.args))):
            if parameter.arg not in read:
                default = at - len(signature.args) + len(signature.defaults)
                yield [
                    (signature, "args", _without(signature.args, at)),
                    (signature, "defaults", _without(signature.defaults, default)),
                    *((call, "args", _without(call.args, at)) for call in own),
                    *(
                        (call, "keywords", [each for each in call.keywords if each.arg != parameter.arg])
                        for call in own
                    ),
                ]
    for node in ast.walk(tree):
        for field in ("keywords", "decorator_list"):
            items = getattr(node, field, [])
            yield from ([(node, field, _without(items, at))] for at in range(len(items)))


def operands(tree: ast.Module) -> Iterator[Edit]:
    """One part of an expression in place of the whole."""
    for node, field, value, put in _expressions(tree):
        match value:
            case ast.BinOp(left, _, right) | ast.IfExp(_, left, right):
                parts = [left, right]
            case ast.UnaryOp(_, operand):
                parts = [operand]
            case ast.BoolOp(_, values):
                parts = values
            case ast.Call(ast.Attribute(ast.Call() | ast.BinOp() as receiver)):
                parts = [receiver]
            case ast.Call(_, [_, _, *_] as passed) if isinstance(node, ast.Assign):
                parts = [each for each in passed if not isinstance(each, ast.Constant | ast.Starred)]
            case _:
                parts = []
        yield from ([(node, field, put(part))] for part in parts)


def variables(tree: ast.Module) -> Iterator[Edit]:
    """A variable's value in place of it, where it is set once, and is a constant, another name, or read once."""
    nodes = list(ast.walk(tree))
    for node, field, body in _blocks(tree):
        for at, statement in enumerate(body):
            match statement:
                case ast.Assign([ast.Name(name)], value) if sum(name in _bound(each) for each in nodes) == 1:
                    uses = [
                        (parent, place, put(value))
                        for parent, place, used, put in _expressions(tree)
                        if isinstance(used, ast.Name) and used.id == name
                    ]
                    if len(uses) == 1 or isinstance(value, ast.Constant | ast.Name):
                        yield [*uses, _block(node, field, _without(body, at))]


def settings(tree: ast.Module) -> Iterator[Edit]:
    """A class's constants in place of the attributes with their names."""
    for statement in (each for node in ast.walk(tree) if isinstance(node, ast.ClassDef) for each in node.body):
        match statement:
            case ast.Assign([ast.Name(name)], ast.Constant() as value) | ast.AnnAssign(
                ast.Name(name), _, ast.Constant() as value
            ):
                uses = (
                    each for each in _expressions(tree) if isinstance(each[2], ast.Attribute) and each[2].attr == name
                )
                yield [(node, field, put(value)) for node, field, _, put in uses]


def constants(tree: ast.Module) -> Iterator[Edit]:
    for node, field, value, put in _expressions(tree):
        if isinstance(value, ast.Constant) and type(value.value) is int and value.value > 1:
            yield from ([(node, field, put(ast.Constant(each)))] for each in dict.fromkeys((1, value.value // 2)))


PASSES: Sequence[Pass] = (unused, statements, unused, branches, arguments, settings, operands, variables, constants)


def _blocks(tree: ast.Module) -> Iterator[tuple[ast.AST, str, list[ast.stmt]]]:
    for node in ast.walk(tree):
        for field in ("body", "orelse", "finalbody"):
            if isinstance(body := getattr(node, field, None), list) and (body or node is tree):
                yield node, field, body


def _block(node: ast.AST, field: str, body: list[ast.stmt]) -> tuple[ast.AST, str, list[ast.stmt]]:
    return node, field, body or ([ast.Pass()] if field != "orelse" and not isinstance(node, ast.Module) else [])


def _expressions(tree: ast.Module) -> Iterator[tuple[ast.AST, str, ast.expr, Callable[[ast.expr], Any]]]:
    """Each that is read, with its parent's field, and what that field would be with another in its place."""
    for node in ast.walk(tree):
        for field, value in ast.iter_fields(node):
            for at, each in enumerate(value if isinstance(value, list) else [value]):
                if (
                    isinstance(each, ast.expr)
                    and isinstance(getattr(each, "ctx", ast.Load()), ast.Load)
                    and not isinstance(node, ast.JoinedStr)
                ):
                    yield node, field, each, functools.partial(_put, value, at)


def _put(value: Any, at: int, new: ast.expr) -> Any:
    return [*value[:at], new, *value[at + 1 :]] if isinstance(value, list) else new


def _without(items: list[Any], at: int) -> list[Any]:
    return [item for index, item in enumerate(items) if index != at]


def _read(nodes: Sequence[ast.AST]) -> set[str]:
    updated = {
        node.target.id for node in nodes if isinstance(node, ast.AugAssign) and isinstance(node.target, ast.Name)
    }
    return updated | {node.id for node in nodes if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Load)}


def _bound(node: ast.AST) -> list[str]:
    match node:
        case ast.Name(name, ast.Store()) | ast.arg(name):
            return [name]
        case ast.alias(name, other):
            return [other or name.partition(".")[0]]
    named = getattr(node, "name", None)
    return [named] if isinstance(named, str) else []
