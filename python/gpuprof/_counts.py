"""Asking `gpuprof report` for the counts of Python kernels."""

from __future__ import annotations

import dataclasses
import os
import shutil
import subprocess
import sysconfig
from pathlib import Path

_CAVEAT = "# gpuprof: "


@dataclasses.dataclass
class FileCounts:
    lines: dict[int, int] = dataclasses.field(default_factory=dict)
    # For the test on a line, how often it was true and how often false.
    branches: dict[int, list[int]] = dataclasses.field(default_factory=dict)


@dataclasses.dataclass
class Counts:
    files: dict[str, FileCounts] = dataclasses.field(default_factory=dict)
    caveats: list[str] = dataclasses.field(default_factory=list)
    failure: str = ""


def _find_program() -> str:
    # The first is where this package lies in a tree that make built or installed.
    folders = [
        *(str(top / "bin") for top in Path(__file__).parents[4:5]),
        sysconfig.get_path("scripts"),
    ]
    return shutil.which("gpuprof", path=os.pathsep.join(folders + os.get_exec_path())) or "gpuprof"


def _parse(tracefile: str) -> Counts:
    counts, file = Counts(), FileCounts()
    for line in tracefile.splitlines():
        key, _, value = line.partition(":")
        if key == "SF":
            file = counts.files[os.path.realpath(value)] = FileCounts()
        elif key == "DA":
            number, count = value.split(",")
            file.lines[int(number)] = int(count)
        elif key == "BRDA":
            number, _, _, count = value.split(",")
            file.branches.setdefault(int(number), []).append(0 if count == "-" else int(count))
        elif line.startswith(_CAVEAT) and not line.startswith(_CAVEAT + "Approximate"):
            counts.caveats.append(line.removeprefix(_CAVEAT))
    return counts


def read_counts(profiles: list[str]) -> Counts:
    """Only exact counts: a line that an optimiser moved must not pass for tested."""
    command = [
        _find_program(),
        "report",
        "--device",
        "--exact",
        "--system-headers",
        "--format=lcov",
        "--",
    ]
    try:
        done = subprocess.run(
            command + profiles,
            capture_output=True,
            text=True,
            errors="surrogateescape",
            check=False,
        )
    except OSError as error:
        return Counts(failure=f"cannot run gpuprof: {error}")
    if done.returncode < 0:
        return Counts(failure=f"gpuprof report was ended by signal {-done.returncode}")
    return Counts(failure=done.stderr.strip()) if done.returncode else _parse(done.stdout)
