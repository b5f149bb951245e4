"""Having Triton put marks into the kernels that it compiles."""

from __future__ import annotations

import ast
import os
import weakref
from types import ModuleType
from typing import Any

from ._imports import warn
from ._source import Source, source_of

_MARK = "gpuprof_mark"

# For each function, its file and its definition there.
_places: dict[int, tuple[Source, ast.FunctionDef]] = {}
# The same by a function's text, since Inductor compiles copies of the user's kernels.
_originals: dict[str, tuple[Source, ast.FunctionDef]] = {}


def _statements(function: ast.AST) -> list[ast.stmt]:
    return [node for node in ast.walk(function) if isinstance(node, ast.stmt)]


def _find_place(function: Any) -> tuple[Source, ast.FunctionDef] | None:
    file = function.fn.__code__.co_filename
    if (function.fn.__module__ or "").startswith(("triton.", "torch._inductor.runtime.triton_")):
        return None
    is_generated = file.startswith(os.environ["GPUPROF_MODE_CACHE"] + os.sep)
    if is_generated and function.src.strip() in _originals:
        return _originals[function.src.strip()]
    source = source_of(file, calls_may_leave=False)
    definition = source.functions.get(function.fn.__code__.co_firstlineno) if source else None
    if not source or not definition:
        return None
    if not is_generated:
        _originals[function.src.strip()] = source, definition
    return source, definition


def key_by_source(module: ModuleType) -> None:
    """Marks name their file, which Triton's own key for its cache leaves out."""
    owner = getattr(module, "JITCallable", module.JITFunction)
    create, key = owner.__init__, owner.cache_key.fget

    def create_and_place(self: Any, *arguments: Any, **keywords: Any) -> None:
        create(self, *arguments, **keywords)
        try:
            place = _find_place(self)
        except (OSError, SyntaxError) as error:
            warn(f"the statements of {self.__name__} cannot be counted: {error}")
            return
        if place:
            _places[id(self)] = place
            weakref.finalize(self, _places.pop, id(self), None)

    def key_with_source(self: Any) -> str:
        place = _places.get(id(self))
        return str(key(self)) + (place[0].name if place else "")

    owner.__init__, owner.cache_key = create_and_place, property(key_with_source)


def _keep_warps_together(function: ast.FunctionDef) -> None:
    """Splitting a loop among warps is only a hint, and drops the marks in it."""
    for loop in _statements(function):
        if isinstance(loop, ast.For) and isinstance(loop.iter, ast.Call):
            loop.iter.keywords = [each for each in loop.iter.keywords if each.arg != "warp_specialize"]


def _attach_marks(function: Any, parsed: ast.FunctionDef) -> None:
    if id(function) not in _places:
        return
    source, definition = _places[id(function)]
    ours, theirs = _statements(definition), _statements(parsed)
    if list(map(type, ours)) != list(map(type, theirs)):
        warn(f"{definition.name} is not as {source.file} has it, so it shows as never run")
        return
    _keep_warps_together(parsed)
    for original, statement in zip(ours, theirs):
        if original in source.statements.marks:
            setattr(statement, _MARK, source.assembly(source.statements.marks[original]))


def mark_statements(module: ModuleType) -> None:
    generator = module.CodeGenerator
    visit = generator.visit

    def mark_and_visit(self: Any, node: ast.AST | None) -> Any:
        if isinstance(node, ast.FunctionDef):
            _attach_marks(self.jit_fn, node)
        elif assembly := getattr(node, _MARK, None):
            # It must have a result, and must not be pure, or it would be dropped.
            self.builder.create_inline_asm(assembly, "=r", [], [self.builder.get_int32_ty()], False, 1)
        return visit(self, node)

    generator.visit = mark_and_visit
