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
from tests.sampling import how_many, sample

SAMPLE = Path(__file__).parent / "samples" / "format-1.bprun"
CONTENT = SAMPLE.read_bytes()
ARRAYS = archive.read_archive(SAMPLE).arrays
with zipfile.ZipFile(SAMPLE) as packed:
    DESCRIPTION = packed.read("run.json")


def contents(number, kind=""):
    read = archive.read_archive(SAMPLE.with_name(f"format-{number}{kind}.bprun"))
    return json.dumps({"format": number, **read.description}), read.arrays


SHAPED = ("convolution", "text", "series")
SAMPLES = {1: (DESCRIPTION, ARRAYS), 3: contents(3), **{kind: contents(4, f"-{kind}") for kind in SHAPED}}
ODD_VALUES = [None, -1, 0, 1, 7, 10**30, 0.5, True, "", "auto", [], [9999], {}]


@pytest.fixture(scope="module")
def path(tmp_path_factory):
    return tmp_path_factory.mktemp("damage") / "run.bprun"


def repack(path, description=None, version=1, **arrays):
    """With right checksums, as another program might write it."""
    usual_description, usual_arrays = SAMPLES[version]
    with zipfile.ZipFile(path, "w") as file:
        file.writestr("run.json", json.dumps(description) if description else usual_description)
        for name, array in {**usual_arrays, **arrays}.items():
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


@pytest.mark.parametrize(
    ("version", "name"),
    [
        *((1, name) for name in ARRAYS),
        *((3, name) for name in SAMPLES[3][1] if name.startswith(("data/", "rows_1/", "edits/"))),
        *(("text", name) for name in SAMPLES["text"][1] if name.startswith(("data/", "preprocessing/"))),
    ],
)
def test_no_array_reaches_the_kernels_unchecked(path, version, name):
    array = SAMPLES[version][1][name]
    alterations = [array[:-1], array[None], array.astype(np.float32)]
    if array.ndim > 1:
        alterations += [array[..., :-1], np.asfortranarray(array)]
    for value in (-1, 10**6, *((np.nan, 1e300) if array.dtype == float else (2**62,))):
        for place in (0, -1):
            alterations.append(array.copy())
            alterations[-1].flat[place] = value
    for altered in sample(alterations, 5, seed=name):
        repack(path, version=version, **{name: altered})
        assert_refused_or_usable(path)


def places(value, way=()):
    inner = value.items() if isinstance(value, dict) else enumerate(value) if isinstance(value, list) else ()
    for key, each in inner:
        yield (*way, key)
        yield from places(each, (*way, key))


def repack_with_value(path, version, way, value):
    found = description = json.loads(SAMPLES[version][0])
    for key in way[:-1]:
        found = found[key]
    found[way[-1]] = value
    repack(path, description, version)


@pytest.mark.parametrize("version", [1, 3])
@settings(max_examples=how_many(40, 80))
@given(st.data(), st.sampled_from(ODD_VALUES))
def test_no_description_gives_a_traceback(path, version, draw, value):
    way = draw.draw(st.sampled_from(list(places(json.loads(SAMPLES[version][0])))))
    repack_with_value(path, version, way, value)
    assert_refused_or_usable(path)


@pytest.mark.parametrize(
    "way",
    [
        *((key,) for key in ("start", "more_rows", "kept_start", "notation")),
        *(("settings", place, key) for place in (0, -1) for key in ("rows", "previous", "first_epoch")),
        *(("more_rows", 0, key) for key in ("targets", "typed_no", "autoencoder", "target_mean", "inputs")),
    ],
    ids=str,
)
def test_no_field_of_format_3_gives_a_traceback(path, way):
    for value in sample(ODD_VALUES, 6, seed=way):
        repack_with_value(path, 3, way, value)
        assert_refused_or_usable(path)


@pytest.mark.parametrize("kind", SHAPED)
def test_no_field_of_format_4_gives_a_traceback(path, kind):
    rows = json.loads(SAMPLES[kind][0])["rows"]
    ways = [("rows", key) for key in ("sequence", "image_shape", "own_held_out", "target")]
    for way in [*ways, *(("rows", "sequence", key) for key in rows["sequence"] or ())]:
        for value in sample([*ODD_VALUES, False], 6, seed=way):
            repack_with_value(path, kind, way, value)
            assert_refused_or_usable(path)


def test_other_data_with_a_network_of_another_size_is_refused(path):
    description = json.loads(SAMPLES[3][0])
    for settings_of_model in description["settings"]:
        if settings_of_model["rows"] == 1:
            for form in ("asked", "decided"):
                settings_of_model[form]["network"]["hidden"] = [9, 9]
    repack(path, description, 3)
    with pytest.raises(StudioError, match="wrong with its settings"):
        Run.open(path)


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
