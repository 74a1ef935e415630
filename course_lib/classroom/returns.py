"""Finding a forgotten `return` by reading an answer. Running it again could change what later checks see."""

import ast
import re
from collections.abc import Iterator, Sequence

from course_lib.views.transcript import shorten

Function = ast.FunctionDef | ast.AsyncFunctionDef
# Tests, constructors, callbacks and middleware hooks are meant to return nothing.
NEEDS_NO_RESULT = re.compile(r"(test|_|a?on|a?before|a?after)_")


def missing_returns(code: Sequence[ast.AST], checks: str, saw_none: bool) -> tuple[list[str], list[str]]:
    """Sentences on the functions in `code` that surely lack a `return`, and on those that may.

    `checks` is the code that calls them, and `saw_none` is whether the failure itself speaks of None.
    """
    sure, possible = [], []
    for function in (node for tree in code for node in ast.walk(tree) if isinstance(node, Function)):
        name, own, ends = function.name, [*_own_nodes(function)], _open_ends(function.body)
        promise = ast.unparse(function.returns) if function.returns else ""
        names = [name, *map(ast.unparse, function.decorator_list)]
        is_generator = any(isinstance(node, ast.Yield | ast.YieldFrom) for node in own)
        if is_generator or promise == "None" or any(map(NEEDS_NO_RESULT.match, names)):
            continue
        is_needed = saw_none or (bool(promise) and not re.search("None|Optional|Any", promise))
        docstring = function.body[0] if ast.get_docstring(function) else None
        dropped = [node for node in own if node is not docstring and _drops_a_value(node)]
        ends_on_a_value = any(end in dropped or isinstance(end, Function) for end in ends)
        if not any(isinstance(node, ast.Return) and node.value for node in own):
            if not ends or not _is_result_used(name, code, checks):
                continue
            if is_needed or ends_on_a_value:
                sure.append(f"`{name}` returned nothing (None). Add the `return` that it lacks.")
            else:
                possible.append(
                    f"`{name}` returns nothing (None). If it is meant to give something, add a `return`."
                )
        elif ends_on_a_value:
            sure.append(f"`{name}` can return nothing (None): one of its branches lacks a `return`.")
        elif dropped:
            value = shorten(ast.unparse(dropped[0]), 60)
            possible.append(f"`{name}` makes `{value}` and drops it. Is a `return` or a `raise` missing?")
        elif ends and (is_needed or any(isinstance(end, ast.Expr) for end in ends)):
            possible.append(f"`{name}` can end without a `return`, and then it returns nothing (None).")
    return sure, possible


def _own_nodes(parent: ast.AST) -> Iterator[ast.AST]:
    """What is in a function, without the insides of the functions in it."""
    for node in ast.iter_child_nodes(parent):
        yield node
        if not isinstance(node, Function | ast.Lambda):
            yield from _own_nodes(node)


def _open_ends(block: Sequence[ast.stmt]) -> list[ast.stmt]:
    """The statements after which a block can end with no value returned and no error raised."""
    match last := block[-1]:
        case ast.Raise() | ast.Return(value=ast.expr()) | ast.While(test=ast.Constant(value=True)):
            return []
        case ast.If():
            return [*_open_ends(last.body), *(_open_ends(last.orelse) if last.orelse else [last])]
        case ast.With() | ast.AsyncWith():
            return _open_ends(last.body)
        case ast.Try():
            blocks = [last.orelse or last.body, *(handler.body for handler in last.handlers)]
            return [end for inner in blocks for end in _open_ends(inner)]
        case ast.Match():
            return [end for case in last.cases for end in _open_ends(case.body)]
    return [last]


def _drops_a_value(node: ast.AST) -> bool:
    """Whether a statement only makes something, such as a `Command` or a text, and does nothing with it."""
    match node:
        case ast.Expr(value=ast.Call(func=ast.Name(id=called))):
            return called[0].isupper()
        case ast.Expr(value=value):
            return not isinstance(value, ast.Call | ast.Await)
    return False


def _is_result_used(name: str, code: Sequence[ast.AST], checks: str) -> bool:
    """False for a function that is only ever called as a statement, for what it does."""
    nodes = [node for tree in code for node in ast.walk(tree)]
    uses = {node for node in nodes if getattr(node, "id", None) == name}
    nodes += ast.walk(ast.parse(checks if f".{name}" in checks else ""))
    uses |= {node for node in nodes if getattr(node, "attr", None) == name}
    discarded = {getattr(node.value, "func", None) for node in nodes if isinstance(node, ast.Expr)}
    return bool(uses - discarded)
