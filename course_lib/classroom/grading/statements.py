"""A cell as its top-level statements, with as many as can be saved from a syntax error."""

import ast
import re
from collections.abc import Callable

UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)
START = re.compile(r"(?m)^(?=[^\s#)\]}])(?!(?:else|elif|except|finally)\b)")
# These magics run the code that follows them as if they were not there.
WRAPPERS = re.compile(r"(?m)\A(?:\s*%%(?:time|capture|prun)\b.*)+|^([ \t]*)%time +")
MOST_PIECES = 100  # That one statement spans, as a prompt does when its lines start at the margin.
SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
IMPORTS = (ast.Import, ast.ImportFrom)


def split(cell: str, transform: Callable[[str], str]) -> tuple[list[tuple[ast.stmt, str]], Exception | None]:
    """Each statement with the text that its line numbers refer to, and the cell's error if it has one."""

    def parse(text: str) -> list[tuple[ast.stmt, str]]:
        try:
            tree = ast.parse(text)
        except SyntaxError:  # IPython's own syntax is slow to look for, so it comes second.
            tree = ast.parse(text := transform(WRAPPERS.sub(r"\1", text)), "<cell>")
        return [(node, text) for node in tree.body]

    try:
        return parse(cell), None
    except UNREADABLE as error:
        problem = error
    pieces, found, start = START.split(cell), [], 0
    while start < len(pieces):
        end = start + 1
        # Only an open bracket, an open string or a decorator carries on at the margin.
        reach = MOST_PIECES if re.search(r"""[(\[{@\\]|'''|\"\"\"""", pieces[start]) else 1
        for last in range(end, min(start + reach, len(pieces)) + 1):
            try:
                found += parse("".join(pieces[start:last]))
            except UNREADABLE:
                continue
            end = last
            break
        start = end
    return found, problem


def names_bound(statement: ast.AST) -> set[str]:
    names, waiting = set(), [statement]
    while waiting:
        node = waiting.pop()
        if isinstance(node, SCOPES):
            names.add(node.name)
        elif isinstance(node, ast.alias):
            names.add(node.asname or node.name.partition(".")[0])
        elif isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
            names.add(node.id)
        elif not isinstance(node, ast.comprehension):
            waiting += ast.iter_child_nodes(node)
    return names


def name_changed(statement: ast.stmt) -> str | None:
    """`builder` in `builder.add_node(...)`, and `ALLOWED` in `ALLOWED["nurse"] = ...`."""
    node: ast.AST = statement
    if isinstance(statement, ast.Assign):
        node = statement.targets[0]
    elif isinstance(statement, ast.Expr) and isinstance(statement.value, ast.Call):
        node = statement.value.func
    if not isinstance(node, ast.Attribute | ast.Subscript):
        return None
    while isinstance(node, ast.Attribute | ast.Subscript | ast.Call):
        node = node.func if isinstance(node, ast.Call) else node.value
    return node.id if isinstance(node, ast.Name) else None


def only_defines(statement: ast.stmt) -> bool:
    return isinstance(statement, SCOPES + IMPORTS) or (
        isinstance(statement, ast.Assign | ast.AnnAssign)
        and not any(isinstance(node, ast.Call) for node in ast.walk(statement))
    )
