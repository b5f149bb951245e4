"""Changing a module once the program has imported it, without importing it ourselves."""

from __future__ import annotations

import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType


def warn(message: str) -> None:
    print("gpuprof: " + message, file=sys.stderr)


class _Watcher:
    def __init__(self, name: str, change: Callable[[ModuleType], None]) -> None:
        self.name, self.change = name, change
        self.searching = False

    def find_spec(
        self, name: str, path: Sequence[str] | None, target: ModuleType | None = None
    ) -> ModuleSpec | None:
        if name != self.name or self.searching:
            return None
        self.searching = True
        try:
            finders = (finder for finder in sys.meta_path if hasattr(finder, "find_spec"))
            spec = next(
                filter(None, (each.find_spec(name, path, target) for each in finders)), None
            )
        finally:
            self.searching = False
        if spec and spec.loader:
            self.follow(spec)
        return spec

    def follow(self, spec: ModuleSpec) -> None:
        assert spec.loader
        execute = spec.loader.exec_module

        def execute_and_change(module: ModuleType) -> None:
            execute(module)
            if module.__name__ != self.name:  # One loader may serve many modules.
                return
            try:
                self.change(module)
            except (AttributeError, ImportError) as error:
                warn(f"this version of {self.name} is not supported ({error})")

        spec.loader.exec_module = execute_and_change  # type: ignore[method-assign]


def after_import(name: str, change: Callable[[ModuleType], None]) -> None:
    sys.meta_path.insert(0, _Watcher(name, change))
