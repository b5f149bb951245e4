"""Having Triton put marks into the kernels that it compiles."""

from __future__ import annotations

import ast
import functools
import os
import threading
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


class _Compile(threading.local):
    has_marks = False
    refused_marks = False
    regions = 0  # How many reductions and the like enclose the code at hand.


_compile = _Compile()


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
        return str(key(self)) + (place[0].name if place and not _compile.refused_marks else "")

    owner.__init__, owner.cache_key = create_and_place, property(key_with_source)


def _keep_warps_together(function: ast.FunctionDef) -> None:
    """Splitting a loop among warps is only a hint, and drops the marks in it."""
    for loop in _statements(function):
        if isinstance(loop, ast.For) and isinstance(loop.iter, ast.Call):
            loop.iter.keywords = [
                each for each in loop.iter.keywords if each.arg != "warp_specialize"
            ]


def _attach_marks(function: Any, parsed: ast.FunctionDef) -> None:
    if id(function) not in _places or _compile.refused_marks:
        return
    source, definition = _places[id(function)]
    ours, theirs = _statements(definition), _statements(parsed)
    if list(map(type, ours)) != list(map(type, theirs)):
        warn(f"{definition.name} is not as {source.file} has it, so it shows as never run")
        return
    _compile.has_marks = True
    _keep_warps_together(parsed)
    for original, statement in zip(ours, theirs):
        if original in source.statements.marks:
            setattr(statement, _MARK, source.assembly(source.statements.marks[original]))


def _emit_mark(builder: Any, assembly: str) -> None:
    """It must have a result, and must not be pure, or it would be dropped."""
    builder.create_inline_asm(assembly, "=r", [], [builder.get_int32_ty()], False, 1)


def _emit_mark_in_branch(builder: Any, assembly: str) -> None:
    """Blackwell's pipeliner predicates all that is in a loop, and aborts on a bare mark."""
    one = builder.create_inline_asm("mov.b32 $0, 1;", "=r", [], [builder.get_int32_ty()], True, 1)
    branch = builder.create_if_op(
        [], builder.create_icmpEQ(one.get_result(0), builder.get_int32(1)), False
    )
    after, location = builder.get_insertion_point(), builder.get_loc()
    builder.set_insertion_point_to_start(branch.get_then_block())
    _emit_mark(builder, assembly)
    builder.restore_insertion_point(after)
    builder.set_loc(location)


def mark_statements(module: ModuleType) -> None:
    generator = module.CodeGenerator
    visit, call = generator.visit, generator.call_Function

    def mark_and_visit(self: Any, node: ast.AST | None) -> Any:
        if isinstance(node, ast.FunctionDef) and self.builder.options.backend_name == "cuda":
            _attach_marks(self.jit_fn, node)
        elif assembly := getattr(node, _MARK, None):
            is_blackwell = int(self.builder.options.arch.removeprefix("sm")) >= 100
            emit = _emit_mark_in_branch if is_blackwell and not _compile.regions else _emit_mark
            emit(self.builder, assembly)
        return visit(self, node)

    def note_and_call(self: Any, node: ast.AST, function: Any, *rest: Any) -> Any:
        """The function that one of these applies can have no branch."""
        is_region = getattr(function, "__name__", "") in (
            "reduce",
            "associative_scan",
            "map_elementwise",
        )
        _compile.regions += is_region
        try:
            return call(self, node, function, *rest)
        finally:
            _compile.regions -= is_region

    generator.visit, generator.call_Function = mark_and_visit, note_and_call


def retry_without_marks(module: Any) -> None:
    """A failed pass raises RuntimeError. The program must still get its kernel."""
    compile_kernel = module.compile

    @functools.wraps(compile_kernel)
    def compile_or_retry(src: Any, *arguments: Any, **keywords: Any) -> Any:
        _compile.has_marks = False
        try:
            return compile_kernel(src, *arguments, **keywords)
        except RuntimeError:
            if not _compile.has_marks:
                raise
        _compile.refused_marks = True
        try:
            kernel = compile_kernel(src, *arguments, **keywords)
        finally:
            _compile.refused_marks = False
        warn(f"Triton cannot compile {src.name} with marks, so coverage.py shows it as never run")
        return kernel

    module.compile = compile_or_retry
