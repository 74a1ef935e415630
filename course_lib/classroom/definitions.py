"""Which cell of a notebook defines each name, and what that definition uses. Nothing is run."""

import ast
import re
from collections.abc import Collection, Hashable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from symtable import SymbolTable, symtable

UNREADABLE = (SyntaxError, ValueError, RecursionError, MemoryError)


@dataclass(frozen=True)
class Statement:
    node: ast.stmt
    text: str  # Without comments and layout.
    binds: frozenset[str]
    uses_now: frozenset[str]
    uses_later: frozenset[str]  # What its functions look up when they are called.


@dataclass(frozen=True)
class Definition:
    cell: int
    statement: Statement


class Definitions:
    """Reads a notebook's `cells`, beside the `given` cells of its starter.

    With `ids`, the cells are a kernel's history, and those with the same id are versions of one cell.
    """

    def __init__(
        self,
        cells: Sequence[str],
        given: Sequence[str],
        answers: Collection[str],
        ids: Mapping[int, str] | None = None,
    ) -> None:
        self.cells, self.given, self.answers, self.ids = cells, given, frozenset(answers), ids
        self._read: dict[str, list[Statement]] = {}
        self._found: dict[str, list[Definition]] = {}

    def of(self, name: str) -> list[Definition]:
        """A name's last definition in each cell that has one. The last of them is in force."""
        if name not in self._found:
            found = self._find(name, self.cells)
            if self.ids is not None:
                found = [old for n, old in enumerate(found, 1) if not self._was_edited(old, found[n:])]
            elif name in self.answers:  # The marker passes over a starter's stub below an answer.
                found = [own for own in found if not self.is_given(name, own)] or found
            self._found[name] = found
        return self._found[name]

    def in_starter(self, name: str) -> list[Definition]:
        return self._find(name, self.given)

    def is_given(self, name: str, definition: Definition) -> bool:
        """Whether the cell of this definition is still as the starter has it."""
        code = self._code(self.cells[definition.cell])
        return any(code == self._code(self.given[given.cell]) for given in self.in_starter(name))

    def reach(self, answer: str) -> dict[str, Statement]:
        """The definitions in force of an answer and of its helpers. Other answers are not followed."""
        found: dict[str, Statement] = {}
        names = [answer]
        for name in names:
            if definitions := self.of(name):
                found[name] = statement = definitions[-1].statement
                names += sorted((statement.uses_now | statement.uses_later) - self.answers - {*names})
        return found

    def is_untouched(self, answer: str) -> bool:
        """Whether an answer and the functions that it uses are still the starter's."""
        if not (found := self.of(answer)) or not self.is_given(answer, found[-1]):
            return False
        return all(
            statement.text in [given.statement.text for given in self.in_starter(name)]
            for name, statement in self.reach(answer).items()
            if isinstance(statement.node, ast.FunctionDef)
        )

    def replaced(self, name: str) -> Definition | None:
        """A different definition in an earlier cell, if there is one that is more than a stub."""
        found = self.of(name)
        for earlier in reversed(found[:-1]):
            pair = earlier.statement, found[-1].statement
            is_stub = name in self.answers or "raise NotImplementedError" in pair[0].text
            if not (
                pair[0].text == pair[1].text
                or all(isinstance(statement.node, ast.Import | ast.ImportFrom) for statement in pair)
                or (is_stub and self.is_given(name, earlier))
            ):
                return earlier
        return None

    def _find(self, name: str, cells: Sequence[str]) -> list[Definition]:
        last = {
            index: statement
            for index, cell in enumerate(cells)
            if name in cell
            for statement in self._statements(cell)
            if name in statement.binds
        }
        return [Definition(*entry) for entry in last.items()]

    def _was_edited(self, old: Definition, later: list[Definition]) -> bool:
        """Whether a definition is from a version of its cell that has since been replaced."""
        ids = self.ids or {}
        if later and old.cell in ids:
            return any(index > old.cell and ids[index] == ids[old.cell] for index in ids)
        return any(self._likeness(old.cell) == self._likeness(new.cell) for new in later)

    def _likeness(self, index: int) -> Hashable:
        """Where a front end sends no ids, cells that define the same things are taken to be the same cell."""
        names = frozenset(
            name for statement in self._statements(self.cells[index]) for name in statement.binds
        )
        return names & self.answers or names

    def _code(self, cell: str) -> list[str]:
        return [statement.text for statement in self._statements(cell)]

    def _statements(self, cell: str) -> list[Statement]:
        if cell not in self._read:
            self._read[cell] = []
            without_magics = re.sub(r"(?m)^([ \t]*)[%!].*", r"\1pass", cell)
            for source in dict.fromkeys((cell, without_magics)):
                with suppress(*UNREADABLE):
                    self._read[cell] = [_statement(node) for node in ast.parse(source).body]
                    break
        return self._read[cell]


def _statement(node: ast.stmt) -> Statement:
    text = ast.unparse(node)
    table = symtable(text, "<cell>", "exec")
    symbols = table.get_symbols()
    return Statement(
        node,
        text,
        frozenset(symbol.get_name() for symbol in symbols if symbol.is_assigned() or symbol.is_imported()),
        frozenset(symbol.get_name() for symbol in symbols if symbol.is_referenced()),
        frozenset(_globals_inside(table)),
    )


def _globals_inside(table: SymbolTable) -> Iterator[str]:
    for inner in table.get_children():
        yield from (symbol.get_name() for symbol in inner.get_symbols() if symbol.is_global())
        yield from _globals_inside(inner)
