import faulthandler
import gc
import json
import os
import tempfile
from pathlib import Path

import platformdirs
import pytest
from hypothesis import settings

# Before Qt or the kernels load: no display is needed, and compiled code is shared between test runs.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # PyTorch's idle threads would spin against other test workers
os.environ.setdefault("BACKPROP_STUDIO_CACHE", platformdirs.user_cache_dir("backprop-studio"))
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or every child process would compile the sources again

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


STDERR = pytest.StashKey[int]()  # a descriptor that no test captures


def pytest_configure(config):
    config.stash[STDERR] = os.dup(2)


def pytest_timeout_set_timer(item, settings):
    """The usual timeout needs the GIL. This ends a deadlock that holds it, and prints each thread's stack."""
    faulthandler.dump_traceback_later(2 * settings.timeout, exit=True, file=item.config.stash[STDERR])


def pytest_timeout_cancel_timer():
    faulthandler.cancel_dump_traceback_later()


@pytest.hookimpl(wrapper=True)
def pytest_collection():
    gc.disable()  # importing makes many objects and little garbage
    try:
        return (yield)
    finally:
        gc.freeze()
        gc.enable()


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_setupnodes():
    """Compile the kernels once, before the workers start. Each would otherwise do so by itself."""
    from simulator.engine.separate import PRECISIONS
    from simulator.model.kernels import EVERY_KIND, compile_missing, kernels_for

    compile_missing(dict.fromkeys(kernel for each in PRECISIONS for kernel in kernels_for(EVERY_KIND, each)))


@pytest.fixture(autouse=True, scope="module")
def libraries_left_out_of_collections():
    """Each full garbage collection would look through PyTorch, Qt and the list of tests again."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session")
def homes(tmp_path_factory):
    return tmp_path_factory.mktemp("homes")


@pytest.fixture(autouse=True)
def home(homes, monkeypatch):
    """Preferences, logs and recovery files go to a folder of the test's own."""
    folder = Path(tempfile.mkdtemp(dir=homes))  # `mktemp` lists all the earlier folders, to number a new one
    monkeypatch.setenv("BACKPROP_STUDIO_HOME", str(folder))
    return folder


@pytest.fixture(scope="session")
def reference():
    """Cases computed in float64 with PyTorch or in closed form, by name."""
    return lambda name: json.loads((Path(__file__).parent / "reference" / f"{name}.json").read_text())


@pytest.fixture(scope="session")
def start():
    """Start a run from an experiment's sections."""
    from simulator import Experiment, Run

    return lambda **sections: Run(Experiment.from_dict(sections))


@pytest.fixture
def tied(monkeypatch):
    """The `[network]` of a dense layer, then one of a kind that only the tests have."""
    from simulator.layers.layer import KINDS
    from tests.tied_layer import Tied

    monkeypatch.setitem(KINDS, Tied.name, Tied)
    return {"hidden": [4, {"kind": "tied", "units": 3}]}
