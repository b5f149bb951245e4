"""A source file whose kernels are being compiled, and the map by which the library reads its marks."""

from __future__ import annotations

import ast
import functools
import hashlib
import linecache
import os
import tempfile
from pathlib import Path

from ._statements import Statements, first_line


class Source:
    def __init__(self, file: str, text: str, calls_may_leave: bool) -> None:
        self.file, self.text = file, text
        self.tree = ast.parse(text, file)
        self.statements = Statements(self.tree, calls_may_leave)
        self.functions = {first_line(each): each for each in self.statements.functions}
        lines = [b"gpuprof-python-1", os.fsencode(os.path.realpath(file))]
        self._map = b"\n".join([*lines, *map(str.encode, self.statements.describe()), b""])
        self.name = hashlib.sha256(self._map).hexdigest()[:32]

    def save_map(self) -> None:
        path = Path(os.environ["GPUPROF_MODE_CACHE"], "statements", self.name)
        if path.exists():
            return
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as draft:
            draft.write(self._map)
        os.replace(draft.name, path)

    def assembly(self, mark: int) -> str:
        return f"// gpuprof.python {self.name} {mark}"


@functools.cache
def _read(file: str, text: str, calls_may_leave: bool) -> Source:
    source = Source(file, text, calls_may_leave)
    source.save_map()
    return source


def source_of(file: str, calls_may_leave: bool) -> Source | None:
    """None if there is no such file, as for code from a string."""
    text = "".join(linecache.getlines(file)) if os.path.isfile(file) else ""
    return _read(file, text, calls_may_leave) if text else None
