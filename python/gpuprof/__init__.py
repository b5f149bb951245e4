"""Counting one region of a program's GPU work. Outside gpuprof-exec, these do nothing.

    with gpuprof.region():
        train_step()

Each waits for running kernels, and applies to every device and thread of the process.

PYTEST_DONT_REWRITE: under gpuprof-exec it is imported before pytest, which would warn of that.
"""

from __future__ import annotations

import contextlib
from collections.abc import Iterator

__all__ = ["dump", "region", "reset"]


def _call(name: str, *arguments: int) -> int:
    import ctypes  # Every Python under gpuprof-exec imports this package, and few need ctypes.

    function = getattr(ctypes.CDLL(None), "gpuprof_library_" + name, None)
    return int(function(*arguments)) if function else 0


def _checked(name: str) -> bool:
    result = _call(name)
    if result < 0:
        raise OSError("gpuprof could not write the profile, and has said why on standard error")
    return result > 0


def reset() -> bool:
    """Discards what was counted since the last dump, and opens a region. False without gpuprof."""
    return _checked("reset")


def dump() -> bool:
    """Saves the counts now, and closes the region if one is open. False without gpuprof."""
    return _checked("dump")


@contextlib.contextmanager
def region() -> Iterator[None]:
    """Counts the kernels of its body. Regions add up, and nothing outside them counts."""
    reset()
    try:
        yield
    finally:
        dump()
