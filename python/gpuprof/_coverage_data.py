"""Adding kernels' lines and branches to coverage.py's data."""

from __future__ import annotations

import ast
import os
from pathlib import Path
from typing import TYPE_CHECKING

from ._arcs import arcs_of
from ._counts import Counts

if TYPE_CHECKING:
    from coverage import CoverageData


def add_counts(data: CoverageData, counts: Counts, with_arcs: bool) -> dict[str, set[int]]:
    """Only to the files that coverage.py measures. Gives the lines that ran in each."""
    added = {}
    for name in data.measured_files():
        file = counts.files.get(os.path.realpath(name))
        lines = {line for line, count in file.lines.items() if count} if file else set()
        if not file or not lines:
            continue
        if with_arcs:
            data.add_arcs({name: arcs_of(ast.parse(Path(name).read_bytes(), name), file)})
        else:
            data.add_lines({name: lines})
        added[name] = lines
    return added


def summary(added: dict[str, set[int]]) -> str:
    if not added:
        return "no kernel ran in the files that coverage.py measures"
    lines, files = sum(map(len, added.values())), len(added)
    return f"added {lines} kernel line{'s' * (lines != 1)} of {files} file{'s' * (files != 1)} to the coverage"
