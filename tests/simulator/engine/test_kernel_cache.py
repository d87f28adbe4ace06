import ast
import os
import pickle
import runpy
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

from simulator.base.errors import ignore_progress
from simulator.engine import kernel_cache
from simulator.engine.compiled import CACHE_FOLDER
from simulator.training.warm_up import warm_up
from tests.sampling import how_many

ROOT = Path(__file__).parents[3]
ENGINE = ROOT / "simulator" / "engine"
DIGEST = "0123456789abcdef" * 4
DAY = 24 * 60 * 60


@pytest.fixture
def cache(tmp_path, monkeypatch):
    monkeypatch.setenv(kernel_cache.CACHE_VARIABLE, str(tmp_path / "cache"))
    return tmp_path / "cache"


@pytest.fixture
def compiled(cache):
    """A copy of the real kernels, which another process takes for its own."""
    warm_up(ignore_progress)
    unfinished = shutil.ignore_patterns("*.tmp.*")
    return shutil.copytree(CACHE_FOLDER, cache / CACHE_FOLDER.name, ignore=unfinished, dirs_exist_ok=True)


def reopen(folder):
    return kernel_cache.open_folder(folder.name.removeprefix("kernels-"))


def python(*arguments):
    result = subprocess.run([sys.executable, *arguments], capture_output=True, text=True, cwd=ROOT)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture
def engine_copy(cache, tmp_path):
    return shutil.copytree(ENGINE, tmp_path / "engine", ignore=shutil.ignore_patterns("__pycache__"))


def cache_folder_of(engine):
    return runpy.run_path(str(engine / "compiled.py"))["CACHE_FOLDER"]


def test_an_edit_that_keeps_a_kernels_size_and_time_stamp_leads_to_another_folder(engine_copy):
    before = cache_folder_of(engine_copy)
    assert cache_folder_of(engine_copy) == before
    source = engine_copy / "functions.py"
    stamp = source.stat()
    source.write_bytes(source.read_bytes().replace(b"LEAK = 0.01", b"LEAK = 0.02"))
    os.utime(source, ns=(stamp.st_atime_ns, stamp.st_mtime_ns))
    assert cache_folder_of(engine_copy) != before


def test_a_kernel_in_a_new_subfolder_leads_to_another_folder(engine_copy):
    before = cache_folder_of(engine_copy)
    (engine_copy / "layers").mkdir()
    (engine_copy / "layers" / "pooling.py").write_text("SIZE = 2")
    assert cache_folder_of(engine_copy) != before


def imports_of(sources):
    """The dotted name of everything that the files import."""
    names = set()
    for source in sources:
        for node in ast.walk(ast.parse(source.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Import):
                names |= {alias.name for alias in node.names}
            elif isinstance(node, ast.ImportFrom):
                names |= {f"{node.module}.{alias.name}" for alias in node.names}
    return names


def test_the_engine_takes_only_type_annotations_from_the_rest_of_the_project():
    ours = {name for name in imports_of(ENGINE.rglob("*.py")) if name.startswith("simulator")}
    outside = {name for name in ours if not name.startswith("simulator.engine.")}
    assert outside == {"simulator.base.arrays.Floats", "simulator.base.arrays.Integers"}


def test_nothing_is_compiled_outside_the_engine():
    others = [path for path in (ROOT / "simulator").rglob("*.py") if ENGINE not in path.parents]
    compilers = ("numba", *(f"simulator.engine.compiled.{name}" for name in ("kernel", "inline", "entry")))
    assert [name for name in imports_of(others) if name.startswith(compilers)] == []


DAMAGES = {
    "empty": lambda whole: b"",
    "cut in half": lambda whole: whole[: len(whole) // 2],
    "one byte short": lambda whole: whole[:-1],
    "cut after a byte that looks like the end": lambda whole: whole[: whole.index(pickle.STOP) + 1],
    "zeros": lambda whole: bytes(len(whole)),
    "a tail of zeros": lambda whole: whole[:100].ljust(len(whole), b"\0"),
}


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
@pytest.mark.parametrize("damage", DAMAGES)
def test_only_the_damaged_file_goes_and_the_folder_is_no_longer_complete(compiled, suffix, damage):
    files = set(compiled.rglob("*"))
    assert set(reopen(compiled).rglob("*")) == files
    victim = min(compiled.glob(f"*/*.{suffix}"))
    victim.write_bytes(DAMAGES[damage](victim.read_bytes()))
    assert files - set(reopen(compiled).rglob("*")) == {victim, compiled / kernel_cache.COMPLETE}


def test_an_index_that_ends_after_its_version_is_damaged(compiled):
    victim = min(compiled.glob("*/*.nbi"))
    victim.write_bytes(pickle.dumps(pickle.loads(victim.read_bytes())))
    reopen(compiled)
    assert not victim.exists()


WINDOW = """
from PySide6.QtWidgets import QApplication
application = QApplication([])
from widgets import MainWindow
window = MainWindow()
window.show()
while not window.settled:
    application.processEvents()
window.close()
"""
WAYS_IN = {
    "python": ("-c", "from simulator import Experiment, Run; Run(Experiment.from_dict({})).metrics()"),
    "window": ("-c", WINDOW),
    "command": ("main.py", "train", "xor-tanh"),
}


@pytest.mark.parametrize("way", list(WAYS_IN)[: how_many(2, 3)])
def test_a_damaged_kernel_is_compiled_again(compiled, way):
    victims = list(compiled.glob("*/scoring.score-*.nb[ic]"))
    for victim in victims:
        victim.write_bytes(b"")
    python(*WAYS_IN[way])
    reopen(compiled)
    assert {victim.suffix for victim in victims if victim.exists()} == {".nbi", ".nbc"}


def last_used(folder, days_ago):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / kernel_cache.COMPLETE).touch()
    for path in (folder / kernel_cache.COMPLETE, folder):
        os.utime(path, (time.time() - days_ago * DAY,) * 2)
    return folder


def test_only_our_folders_that_nobody_has_used_for_a_month_are_removed(cache):
    last_used(cache / f"kernels-{'a' * 16}", 31)
    recent = last_used(cache / f"kernels-{'b' * 16}", 29)
    foreign = last_used(cache / "kernels-of-my-thesis", 400)
    own = last_used(cache / f"kernels-{DIGEST[:16]}", 400)
    assert kernel_cache.open_folder(DIGEST) == own
    reopen(recent)  # another installation starts, and sees that this one is in use
    assert set(cache.iterdir()) == {recent, foreign, own}


def test_clearing_the_cache_does_not_stop_a_running_copy(cache):
    folder = kernel_cache.open_folder(DIGEST)
    shutil.rmtree(cache)
    kernel_cache.mark_complete(folder)
    assert not (kernel_cache.open_folder(DIGEST) / kernel_cache.COMPLETE).exists()


def test_a_cache_that_cannot_be_written_gives_way_to_a_temporary_one(cache):
    cache.write_text("a file, where the folder should be")
    folder, existed = python(
        "-c", "from simulator.engine.compiled import CACHE_FOLDER as f; print(f, f.is_dir(), sep='\\n')"
    ).splitlines()
    assert existed == "True"
    assert not Path(folder).parent.exists()
