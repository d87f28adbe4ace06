import numpy as np
import pytest
from PIL import Image


@pytest.fixture
def write(tmp_path):
    """Write a picture under the test's folder: an image, an array, or by default some seeded noise."""
    random = np.random.default_rng(0)

    def write_picture(name, picture=None, **options):
        path = tmp_path / name
        path.parent.mkdir(parents=True, exist_ok=True)
        picture = random.integers(256, size=(6, 6), dtype=np.uint8) if picture is None else picture
        (Image.fromarray(picture) if isinstance(picture, np.ndarray) else picture).save(path, **options)
        return path

    return write_picture


@pytest.fixture(scope="session")
def load():
    """The data set of these `[data]` keys."""
    from simulator import Experiment
    from simulator.base.errors import ignore_progress
    from simulator.data import sources

    def load_dataset(source="points", progress=ignore_progress, **keys):
        return sources.load(Experiment.from_dict({"data": {"source": source, **keys}}).data, 0, progress)

    return load_dataset
