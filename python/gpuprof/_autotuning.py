"""Discarding the counts of the launches by which autotuners time a kernel's variants."""

from __future__ import annotations

import functools
from types import ModuleType
from typing import Any

from . import _call


def _pause_in(owner: type, name: str) -> None:
    method = getattr(owner, name)

    @functools.wraps(method)
    def paused(*arguments: Any, **keywords: Any) -> Any:
        _call("pause", 1)
        try:
            return method(*arguments, **keywords)
        finally:
            _call("pause", -1)

    setattr(owner, name, paused)


def skip_triton(module: ModuleType) -> None:
    _pause_in(module.Autotuner, "_bench")


def skip_inductor(module: ModuleType) -> None:
    _pause_in(module.CachingAutotuner, "bench")
