"""Having Numba-CUDA compile a twin of each function, with marks in it."""

from __future__ import annotations

import ast
import builtins
import functools
import importlib
from collections.abc import Iterator
from types import CodeType, FunctionType, ModuleType
from typing import Any

from ._imports import warn
from ._source import Source, source_of
from ._statements import bodies

# A builtin, so that the twin needs no global or closure that the function lacks.
_MARK = "__gpuprof_mark__"


def _code_within(code: CodeType) -> Iterator[CodeType]:
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield constant
            yield from _code_within(constant)


def _compile(tree: ast.Module, file: str) -> list[CodeType]:
    return list(_code_within(compile(tree, file, "exec", dont_inherit=True)))


def _marked_tree(source: Source) -> ast.Module:
    tree = ast.parse(source.text, source.file)
    pairs = zip(ast.walk(source.tree), ast.walk(tree))
    marks = {
        copy: source.statements.marks[node]
        for node, copy in pairs
        if node in source.statements.marks
    }
    for node in [each for each in ast.walk(tree) if isinstance(each, ast.stmt)]:
        for body in bodies(node):
            for position, statement in reversed(list(enumerate(body))):
                if statement in marks:
                    call = ast.parse(f"{_MARK}({source.assembly(marks[statement])!r})").body[0]
                    for part in ast.walk(call):
                        ast.copy_location(part, statement)
                    body.insert(position, call)
    return tree


@functools.cache
def _twins(source: Source) -> dict[CodeType, CodeType]:
    """Code that the file's text does not compile to has no twin: the file has changed."""
    marked = {
        (code.co_name, code.co_firstlineno): code
        for code in _compile(_marked_tree(source), source.file)
    }
    return {
        code: marked[code.co_name, code.co_firstlineno]
        for code in _compile(source.tree, source.file)
        if code.co_firstlineno in source.functions and (code.co_name, code.co_firstlineno) in marked
    }


def _twin_of(function: Any) -> Any:
    if not isinstance(function, FunctionType) or function.__name__ == "<lambda>":
        return function
    code = function.__code__
    if (function.__module__ or "").split(".")[0] in (
        "numba",
        "numba_cuda",
    ) or _MARK in code.co_names:
        return function
    source = source_of(code.co_filename, calls_may_leave=True)
    if not source:
        return function
    if code not in _twins(source):
        warn(f"{function.__name__} is not as {source.file} has it, so it shows as never run")
        return function
    twin = FunctionType(
        _twins(source)[code],
        function.__globals__,
        function.__name__,
        function.__defaults__,
        function.__closure__,
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    twin.__qualname__, twin.__module__ = function.__qualname__, function.__module__
    return twin


@functools.cache
def _define_mark() -> None:
    ir = importlib.import_module("llvmlite.ir")
    types = importlib.import_module("numba.cuda.types")
    intrinsic = importlib.import_module("numba.cuda.extending").intrinsic

    def mark(typing_context: Any, assembly: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
            builder.asm(ir.FunctionType(ir.VoidType(), []), assembly.literal_value, "", [], True)
            return context.get_dummy_value()

        return (types.none(assembly), emit) if isinstance(assembly, types.StringLiteral) else None

    setattr(builtins, _MARK, intrinsic(mark))
    # The compile that is under way has already listed the functions that it knows.
    importlib.import_module("numba.cuda.descriptor").cuda_target.typing_context.refresh()


def _keep_cubins_out_of_the_cache(library: Any) -> None:
    """A cubin can be counted only in the process that linked it."""
    reduce = library._reduce_states
    library._reduce_states = lambda self: {**reduce(self), "cubin_cache": {}}


def mark_statements(dispatcher: ModuleType) -> None:
    bytecode = importlib.import_module("numba.cuda.core.bytecode")
    identify = bytecode.FunctionIdentity.from_function.__func__

    def identify_twin(cls: type, function: Any) -> Any:
        try:
            _define_mark()
            function = _twin_of(bytecode.get_function_object(function))
        except (AttributeError, ImportError, OSError, SyntaxError, TypeError) as error:
            warn(f"the statements of {function.__name__} cannot be counted: {error}")
        return identify(cls, function)

    bytecode.FunctionIdentity.from_function = classmethod(identify_twin)
    _keep_cubins_out_of_the_cache(importlib.import_module("numba.cuda.codegen").CUDACodeLibrary)
