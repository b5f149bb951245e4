"""The steps from line to line that threads took, as coverage.py's tracer would have noted them."""

from __future__ import annotations

import ast

from ._counts import FileCounts
from ._statements import bodies, first_line, runnable


class _Function:
    """Each method takes the lines from which control came, and gives those from which it went on."""

    def __init__(self, function: ast.FunctionDef, counts: FileCounts) -> None:
        self.counts = counts
        self.outside = -first_line(function)
        self.arcs: set[tuple[int, int]] = set()
        self.loops: list[tuple[int, set[int]]] = []  # The line of each, and those of its breaks.
        self.step(self.run(function.body, {self.outside}), self.outside)

    def step(self, sources: set[int], line: int) -> None:
        self.arcs.update((source, line) for source in sources if source != line)

    def run(self, body: list[ast.stmt], sources: set[int]) -> set[int]:
        for statement in runnable(body):
            if not sources or not self.counts.lines.get(statement.lineno):
                return set()
            self.step(sources, statement.lineno)
            sources = self.run_statement(statement)
        return sources

    def outcomes(self, line: int) -> tuple[set[int], set[int]]:
        true, false = self.counts.branches.get(line, [1, 0])[:2]
        return {line} if true else set(), {line} if false else set()

    def run_statement(self, statement: ast.stmt) -> set[int]:
        line = statement.lineno
        if isinstance(statement, ast.If):
            true, false = self.outcomes(line)
            return self.run(statement.body, true) | self.run(statement.orelse, false)
        if isinstance(statement, (ast.For, ast.While)):
            true, false = self.outcomes(line)
            self.loops.append((line, set()))
            self.step(self.run(statement.body, true), line)
            return self.loops.pop()[1] | self.run(statement.orelse, false)
        if isinstance(statement, (ast.Return, ast.Raise)):
            self.step({line}, self.outside)
        elif isinstance(statement, ast.Break):
            self.loops[-1][1].add(line)
        elif isinstance(statement, ast.Continue):
            self.step({line}, self.loops[-1][0])
        elif isinstance(statement, ast.FunctionDef) or not any(bodies(statement)):
            return {line}
        else:
            return set().union(*(self.run(body, {line}) for body in bodies(statement)))
        return set()


def arcs_of(tree: ast.Module, counts: FileCounts) -> set[tuple[int, int]]:
    functions = (node for node in ast.walk(tree) if isinstance(node, ast.FunctionDef))
    return set().union(*(_Function(function, counts).arcs for function in functions))
