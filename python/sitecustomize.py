"""Starts gpuprof in every Python under gpuprof-exec, then runs the sitecustomize that this hides."""

import os
import sys

if sys.version_info >= (3, 9):  # noqa: UP036 (The command may start any Python.)
    import importlib.machinery
    import importlib.util

    from gpuprof import _startup

    _startup.start()

    here = os.path.dirname(os.path.realpath(__file__))
    others = [folder for folder in sys.path if os.path.realpath(folder) != here]
    hidden = importlib.machinery.PathFinder.find_spec(__name__, others)
    if hidden and hidden.loader:
        sys.modules[__name__] = importlib.util.module_from_spec(hidden)
        hidden.loader.exec_module(sys.modules[__name__])
