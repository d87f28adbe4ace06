"""scikit-learn, which is slow to import and so loads on first use, from whichever thread needs it."""

import threading
from importlib import import_module
from typing import Any

_importing = threading.Lock()  # two threads importing it at once can each see the other's half-made modules


def scikit_learn(module: str) -> Any:
    """Import one of scikit-learn's modules, such as "datasets"."""
    with _importing:
        import_module("pyarrow")  # it consults this if loaded, so no thread may be midway through it
        return import_module(f"sklearn.{module}")
