"""What gpuprof-exec's options ask of a Python process. Nothing is loaded before it is needed."""

from __future__ import annotations

import importlib
import os
from types import ModuleType

from ._imports import after_import


def _hook(watched: str, ours: str, function: str) -> None:
    def change(module: ModuleType) -> None:
        getattr(importlib.import_module(f"gpuprof.{ours}"), function)(module)

    after_import(watched, change)


def start() -> None:
    if os.environ.get("GPUPROF_COVERAGE") == "1" and os.environ.get("GPUPROF_MODE_CACHE"):
        _hook("triton.runtime.jit", "_triton", "key_by_source")
        _hook("triton.compiler.code_generator", "_triton", "mark_statements")
        _hook("triton.compiler.compiler", "_triton", "retry_without_marks")
        _hook("numba.cuda.dispatcher", "_numba", "mark_statements")
    if os.environ.get("GPUPROF_SKIP_AUTOTUNING") == "1":
        _hook("triton.runtime.autotuner", "_autotuning", "skip_triton")
        _hook("torch._inductor.runtime.triton_heuristics", "_autotuning", "skip_inductor")
