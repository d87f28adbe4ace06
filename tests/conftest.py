import json
import os
from pathlib import Path

import platformdirs
import pytest
from hypothesis import settings

# Before Qt or the kernels load: no display is needed, and compiled code is shared between test runs.
os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
os.environ.setdefault("OMP_NUM_THREADS", "1")  # PyTorch's idle threads would spin against other test workers
os.environ.setdefault("BACKPROP_STUDIO_CACHE", platformdirs.user_cache_dir("backprop-studio"))

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=25)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def home(tmp_path_factory, monkeypatch):
    """Preferences, logs and recovery files go to a folder of the test's own."""
    folder = tmp_path_factory.mktemp("home")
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
