import io
import json
import zipfile
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from simulator import Run, StudioError
from simulator.export import SHEETS
from simulator.storage import archive

SAMPLE = Path(__file__).parent / "samples" / "format-1.bprun"
CONTENT = SAMPLE.read_bytes()
ARRAYS = archive.read_archive(SAMPLE).arrays
with zipfile.ZipFile(SAMPLE) as sample:
    DESCRIPTION = sample.read("run.json")


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damage") / "run.bprun"


def repack(path, description=None, **arrays):
    """With right checksums, as another program might write it."""
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("run.json", json.dumps(description) if description else DESCRIPTION)
        for name, array in {**ARRAYS, **arrays}.items():
            np.save(buffer := io.BytesIO(), array)
            file.writestr(f"{name}.npy", buffer.getvalue())


def assert_refused_or_usable(path):
    try:
        run = Run.open(path)
    except StudioError as error:
        assert path.name in str(error)
        return
    snapshot = run.snapshot()
    assert snapshot.place and len(snapshot.trace.batch) and len(snapshot.path([0]).values)
    assert all(len(sheet(snapshot)) for sheet in SHEETS.values())
    run.train(2)
    run.seek(0)
    run.seek(30)
    assert run.update == 30 or run.stop


@given(st.integers(0, len(CONTENT) - 1))
def test_a_file_that_is_cut_short_is_refused(path, length):
    path.write_bytes(CONTENT[:length])
    with pytest.raises(StudioError, match=r"run\.bprun is damaged"):
        Run.open(path)


@settings(max_examples=100)
@given(st.lists(st.tuples(st.randoms(use_true_random=False), st.integers(1, 255)), min_size=1, max_size=3))
def test_altered_bytes_are_refused_or_change_nothing(path, flips):
    content = bytearray(CONTENT)
    for random, bits in flips:
        content[random.randrange(len(content))] ^= bits
    path.write_bytes(content)
    try:
        Run.open(path)
    except StudioError as error:
        assert path.name in str(error)
    else:
        np.testing.assert_equal(archive.read_archive(path).arrays, ARRAYS)


@pytest.mark.parametrize("name", ARRAYS)
def test_no_array_reaches_the_kernels_unchecked(path, name):
    array = ARRAYS[name]
    for altered in (
        array[:-1],
        array[..., :-1],
        array[None],
        array.astype(np.float32),
        np.asfortranarray(array),
    ):
        repack(path, **{name: altered})
        assert_refused_or_usable(path)
    for value in (-1, 10**6, *((np.nan, 1e300) if array.dtype == float else (2**62,))):
        for place in (0, -1):
            altered = array.copy()
            altered.flat[place] = value
            repack(path, **{name: altered})
            assert_refused_or_usable(path)


def places(value, way=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, each in inner:
        yield (*way, key)
        yield from places(each, (*way, key))


@settings(max_examples=80)
@given(
    st.sampled_from(list(places(json.loads(DESCRIPTION)))),
    st.sampled_from([None, -1, 0, 1, 7, 10**30, 0.5, True, "", "auto", [], [9999], {}]),
)
def test_no_description_gives_a_traceback(path, way, value):
    found = description = json.loads(DESCRIPTION)
    for key in way[:-1]:
        found = found[key]
    found[way[-1]] = value
    repack(path, description)
    assert_refused_or_usable(path)


def test_a_newer_file_says_so(path):
    repack(path, {"format": archive.FORMAT + 1, "novelty": True})
    with pytest.raises(StudioError, match="newer Backprop Studio"):
        Run.open(path)


def test_an_oversized_run_is_neither_read_nor_written(tmp_path, monkeypatch):
    run = Run.open(SAMPLE)
    with zipfile.ZipFile(tmp_path / "packed.bprun", "w", zipfile.ZIP_DEFLATED) as file:
        file.writestr("run.json", DESCRIPTION)
        file.writestr("data/x.npy", bytes(20_000))
    monkeypatch.setattr(archive, "MOST_BYTES", 10_000)
    for attempt in (lambda: Run.open(tmp_path / "packed.bprun"), lambda: run.save(tmp_path / "new.bprun")):
        with pytest.raises(StudioError, match="too large"):
            attempt()
    assert not (tmp_path / "new.bprun").exists()


class Witness:
    def __reduce__(self):
        return pytest.fail, ("something was unpickled",)


def test_nothing_is_unpickled(path):
    repack(path, **{"data/x": np.array([Witness()], object)})
    with pytest.raises(StudioError, match="damaged"):
        Run.open(path)
