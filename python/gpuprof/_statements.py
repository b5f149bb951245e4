"""Where a file's functions get marks, and how their statements' counts follow from those.

A mark is an instruction that a compiler may copy or drop with the code around it, but never runs
more or less often. Statements that always run together share one.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator

Sum = list[tuple[int, int]]  # Marks, each with its factor.

_JUMPS = (ast.Return, ast.Raise, ast.Assert, ast.Break, ast.Continue)
_SCOPES = (ast.FunctionDef, ast.AsyncFunctionDef, ast.ClassDef)
_KERNEL_DECORATORS = ("triton.jit", "gluon.jit", "cuda.jit")


def first_line(function: ast.FunctionDef) -> int:
    """As its code object has it."""
    return min([function.lineno] + [decorator.lineno for decorator in function.decorator_list])


def runnable(body: list[ast.stmt]) -> list[ast.stmt]:
    """Without documentation and declarations, which are no statements to coverage.py either."""
    return [
        statement
        for statement in body
        if not isinstance(statement, (ast.Global, ast.Nonlocal))
        and not (
            isinstance(statement, ast.Expr)
            and isinstance(statement.value, ast.Constant)
            and isinstance(statement.value.value, str)
            and statement is body[0]
            and len(body) > 1
        )
    ]


def bodies(statement: ast.stmt) -> Iterator[list[ast.stmt]]:
    """The lists of statements directly within one."""
    owners = [statement, *getattr(statement, "handlers", ()), *getattr(statement, "cases", ())]
    for owner in owners:
        for field in ("body", "orelse", "finalbody"):
            if body := getattr(owner, field, None):
                yield body


def _within(body: list[ast.stmt]) -> Iterator[ast.stmt]:
    for statement in body:
        yield statement
        if not isinstance(statement, _SCOPES):
            for inner in bodies(statement):
                yield from _within(inner)


def _leaving(body: list[ast.stmt], in_inner_loop: bool = False) -> Iterator[ast.stmt]:
    """The statements that leave a loop with this body before its end."""
    for statement in body:
        if isinstance(statement, (ast.Return, ast.Raise)) or (
            isinstance(statement, ast.Break) and not in_inner_loop
        ):
            yield statement
        elif isinstance(statement, (ast.For, ast.While)):
            yield from _leaving(statement.body, True)
            yield from _leaving(statement.orelse, in_inner_loop)
        elif not isinstance(statement, _SCOPES):
            for inner in bodies(statement):
                yield from _leaving(inner, in_inner_loop)


def _is_kernel(function: ast.FunctionDef) -> bool:
    names = (ast.unparse(getattr(each, "func", each)) for each in function.decorator_list)
    return any(name.endswith(_KERNEL_DECORATORS) for name in names)


class Statements:
    """With `calls_may_leave`, a thread may end in any call, as one does when Numba raises."""

    def __init__(self, tree: ast.Module, calls_may_leave: bool) -> None:
        self.calls_may_leave = calls_may_leave
        self.marks: dict[ast.stmt, int] = {}  # Each goes before its statement.
        self.functions = [node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef)]
        self._mark_of: dict[ast.stmt, int] = {}  # The mark that each statement runs with.
        for function in self.functions:
            self._place(function.body)

    def _may_leave(self, statement: ast.stmt) -> bool:
        return any(isinstance(inner, _JUMPS) for inner in _within([statement])) or (
            self.calls_may_leave and any(isinstance(node, ast.Call) for node in ast.walk(statement))
        )

    def _place(self, body: list[ast.stmt]) -> None:
        mark = None
        for statement in runnable(body) or body[:1]:
            if mark is None:
                mark = self.marks[statement] = len(self.marks)
            self._mark_of[statement] = mark
            if not isinstance(statement, _SCOPES):
                for inner in bodies(statement):
                    self._place(inner)
            if self._may_leave(statement):
                mark = None

    def _entry(self, body: list[ast.stmt]) -> int:
        return self._mark_of[(runnable(body) or body)[0]]

    def _branch(self, statement: ast.stmt) -> tuple[Sum, Sum] | None:
        """How often its test was true, and false."""
        reached = (self._mark_of[statement], 1)
        if isinstance(statement, ast.If):
            taken = self._entry(statement.body)
            return [(taken, 1)], [reached, (taken, -1)]
        if isinstance(statement, ast.For) or (
            isinstance(statement, ast.While) and not isinstance(statement.test, ast.Constant)
        ):
            left = [(self._mark_of[each], -1) for each in _leaving(statement.body)]
            return [(self._entry(statement.body), 1)], [reached, *left]
        return None

    def describe(self) -> Iterator[str]:
        """The lines of a map, after its heading and path."""

        def item(line: int, column: int, first: Sum, second: Sum) -> str:
            sums = ([len(terms), *(n for term in terms for n in term)] for terms in (first, second))
            return " ".join(map(str, ["L", line, column, *(n for each in sums for n in each)]))

        yield str(len(self.marks))
        for function in self.functions:
            entry = self._entry(function.body)
            yield f"F {entry} {int(not _is_kernel(function))} {function.name}"
            yield item(function.lineno, 0, [(entry, 1)], [])
            for statement in _within(function.body):
                if statement in self._mark_of:
                    yield item(statement.lineno, 0, [(self._mark_of[statement], 1)], [])
                    if branch := self._branch(statement):
                        yield item(statement.lineno, statement.col_offset + 1, *branch)
