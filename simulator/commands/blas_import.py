"""Loading SciPy's BLAS without the rest of `scipy.linalg`, which takes fifty times as long to import."""

import sys
from importlib.machinery import PathFinder
from importlib.util import find_spec, module_from_spec

BLAS = "scipy.linalg.cython_blas"  # all that compiled code needs of SciPy


def import_blas_alone() -> None:
    """Import the module without running its package's `__init__`. Later imports of it find it ready.

    It is for this program's own process, since the module never becomes an attribute of its package.
    """
    package = find_spec(BLAS.rpartition(".")[0])
    spec = package and PathFinder.find_spec(BLAS, package.submodule_search_locations)
    assert spec and spec.loader
    module = sys.modules[BLAS] = module_from_spec(spec)
    spec.loader.exec_module(module)
