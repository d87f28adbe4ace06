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
from simulator.engine import kernel_cache, scoring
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
    return shutil.copytree(CACHE_FOLDER, cache / CACHE_FOLDER.name, dirs_exist_ok=True)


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
    assert before.name == CACHE_FOLDER.name  # so that installing the same engine again compiles nothing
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
    compilers = (
        "numba",
        *(f"simulator.engine.compiled.{name}" for name in ("kernel", "inline", "instruction")),
    )
    assert [name for name in imports_of(others) if name.startswith(compilers)] == []


DAMAGES = {
    "empty": lambda whole: b"",
    "cut in half": lambda whole: whole[: len(whole) // 2],
    "one byte short": lambda whole: whole[:-1],
    "cut after a byte that looks like the end": lambda whole: whole[: whole.index(pickle.STOP) + 1],
    "zeros": lambda whole: bytes(len(whole)),
    "a tail of zeros": lambda whole: whole[:100].ljust(len(whole), b"\0"),
}


@pytest.mark.parametrize("damage", DAMAGES)
def test_a_damaged_file_counts_as_missing(tmp_path, damage):
    file, content = tmp_path / "kernel", pickle.dumps(list(range(200)))
    kernel_cache.write(file, content)
    assert kernel_cache.read(file) == content
    file.write_bytes(DAMAGES[damage](file.read_bytes()))
    assert kernel_cache.read(file) is None


WINDOW = """
from PySide6.QtCore import QEventLoop
from PySide6.QtWidgets import QApplication
application = QApplication([])
from widgets import MainWindow
window = MainWindow()
window.show()
while not window.settled:
    application.processEvents(QEventLoop.WaitForMoreEvents)
window.close()
"""
FIRST_USE = """
import sys
from simulator import Experiment, Run
from simulator.model.kernels import is_compiling
def cancel(share):
    if is_compiling():
        raise InterruptedError
run = Run(Experiment.from_dict({}))
try:
    run.change({"training.precision": "float32"}, progress=cancel)
except InterruptedError:
    pass
assert run.model.precision == "float64" and not is_compiling()
run.change({"training.precision": "float32"})
run.train(1)
assert "numba.np.linalg" not in sys.modules, "the compiler was set up here"
"""
WAYS_IN = {
    "python": ("-c", "from simulator import Experiment, Run; Run(Experiment.from_dict({})).metrics()"),
    "window": ("-c", WINDOW),
    "command": ("main.py", "train", "xor-tanh"),
}


@pytest.mark.parametrize("way", list(WAYS_IN)[: how_many(1, 3)])
def test_a_damaged_kernel_is_compiled_again(compiled, way):
    victim = compiled / scoring.score["float64"].name
    victim.write_bytes(victim.read_bytes()[:-1])
    python(*WAYS_IN[way])
    assert kernel_cache.read(victim)


def test_float32_compiles_in_other_processes_and_can_be_cancelled(compiled):
    (compiled / "loss.backward.float32").unlink(missing_ok=True)
    python("-c", FIRST_USE)
    assert kernel_cache.read(compiled / "loss.backward.float32")


def last_used(folder, days_ago):
    folder.mkdir(parents=True, exist_ok=True)
    (folder / "a kernel").touch()
    for path in (folder / "a kernel", folder):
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


def test_clearing_the_cache_does_not_stop_a_running_copy(compiled):
    python(
        "-c",
        "import shutil; from simulator import Experiment, Run; from simulator.engine import loop, scoring;"
        "loop.train['float64'].address, scoring.score['float64'].address;"  # first: they compile slowly
        "run = Run(Experiment.from_dict({'competitive': {}}));"
        f"shutil.rmtree({str(compiled)!r}); run.train(1); assert run.epoch == 1",
    )


def test_a_cache_that_cannot_be_written_gives_way_to_a_temporary_one(cache):
    cache.write_text("a file, where the folder should be")
    folder, existed = python(
        "-c", "from simulator.engine.compiled import CACHE_FOLDER as f; print(f, f.is_dir(), sep='\\n')"
    ).splitlines()
    assert existed == "True"
    assert not Path(folder).parent.exists()
