import json
import os
import shutil
import signal
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

from simulator.base.child_process import start_python
from simulator.base.errors import ignore_progress
from simulator.training.warm_up import warm_up
from widgets import display

ROOT = Path(__file__).parent.parent
MAIN = [sys.executable, str(ROOT / "main.py")]


@pytest.fixture(autouse=True, scope="module")
def compiled():
    warm_up(ignore_progress)


def studio(*arguments, **options):
    return subprocess.run([*MAIN, *map(str, arguments)], capture_output=True, text=True, **options)


def write(folder, text):
    (path := folder / "experiment.toml").write_text(text)
    return path


def without(*names):
    return {key: value for key, value in os.environ.items() if key not in names}


def test_train_prints_the_metrics_that_python_gives(tmp_path, start):
    result = studio("train", write(tmp_path, "[training]\nepochs = 40"), "--json")
    run = start()
    run.train(40)
    assert json.loads(result.stdout).items() >= (run.metrics() | {"epoch": 40, "diverged": False}).items()


def test_divergence_is_a_result_and_a_bad_key_is_an_error(tmp_path):
    diverged = studio("train", write(tmp_path, "[training]\nlearning_rate = 0.3\nweight_decay = 10"))
    assert (diverged.returncode, "Weight decay" in diverged.stdout) == (0, True)
    refused = studio("train", write(tmp_path, "[training]\nepoks = 3"))
    assert (refused.returncode, refused.stderr.count("\n")) == (2, 1)
    assert '"training.epochs"' in refused.stderr


WITH_A_FAST_CLOCK = """
import sys, time, main
time.monotonic = lambda: 20 * time.perf_counter()  # the first line of progress takes five seconds
sys.exit(main.main())
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_a_long_command_shows_progress_and_ctrl_c_ends_it_cleanly(tmp_path):
    path = write(tmp_path, "[training]\nepochs = 1_000_000_000")
    restore = lambda: signal.signal(signal.SIGINT, signal.SIG_DFL)  # noqa: E731 (background shells ignore it)
    command = [sys.executable, "-c", WITH_A_FAST_CLOCK, "train", path]
    with subprocess.Popen(command, cwd=ROOT, stderr=subprocess.PIPE, text=True, preexec_fn=restore) as child:
        assert any(line.startswith("Training") for line in child.stderr)
        child.send_signal(signal.SIGINT)
        said = [line for line in child.stderr if not line.startswith("Training")]
        assert (said, child.wait()) == (["Interrupted.\n"], 130)


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_with_no_display_it_points_to_train():
    result = studio(env=without("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    assert result.returncode == 2
    assert "no display" in result.stderr
    assert "backprop-studio train" in result.stderr


@pytest.mark.skipif(sys.platform != "linux", reason="other systems need no libraries")
def test_a_missing_library_gets_its_install_line(monkeypatch):
    monkeypatch.setitem(display._ALWAYS, "libnot-installed.so.0", "libnot-installed0")
    assert "sudo apt-get install libnot-installed0" in display.obstacle()


def test_version_prints_the_projects_and_needs_no_display():
    release = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["version"]
    result = studio("--version", env=without("DISPLAY", "WAYLAND_DISPLAY", "QT_QPA_PLATFORM"))
    assert (result.returncode, result.stdout) == (0, f"Backprop Studio {release}\n")


NO_CONSOLE = """
import pkgutil, sys, tomllib
with open("pyproject.toml", "rb") as file:
    entry = tomllib.load(file)["project"]["gui-scripts"]["backprop-studio-window"]
console = sys.stdout
sys.stdin = sys.stdout = sys.stderr = sys.__stdin__ = sys.__stdout__ = sys.__stderr__ = None

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLabel
from widgets import MainWindow

def close_once_it_complains(window, show=MainWindow.show):
    def look():
        if any(label.isVisible() and "lost.toml" in label.text() for label in window.findChildren(QLabel)):
            print("complained", file=console)
            timer.stop()
            window.close()
    timer = QTimer(window, interval=20, timeout=look)
    timer.start()
    show(window)

MainWindow.show = close_once_it_complains
sys.exit(pkgutil.resolve_name(entry)())
"""


@pytest.mark.parametrize(
    ("arguments", "printed"), [(["lost.toml"], "complained\n"), (["train", "xor-tanh"], "")]
)
def test_with_no_console_commands_run_and_the_window_shows_the_error(arguments, printed):
    command = [sys.executable, "-c", NO_CONSOLE, *arguments]
    result = subprocess.run(command, capture_output=True, text=True, cwd=ROOT, timeout=120)
    assert (result.returncode, result.stdout) == (0, printed)


def test_on_windows_a_child_process_opens_no_console_and_inherits_no_stream(monkeypatch):
    with monkeypatch.context() as windows:
        windows.setattr(sys, "platform", "win32")
        windows.setattr(subprocess, "CREATE_NO_WINDOW", 0x08000000, raising=False)
        windows.setattr(subprocess, "Popen", lambda command, **options: options)
        options = start_python("-c", "pass")
    assert options["creationflags"] == 0x08000000
    assert {options[stream] for stream in ("stdin", "stdout", "stderr")} == {subprocess.DEVNULL}


LAUNCH = """
import sys
from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QApplication
import main
from widgets import MainWindow

def play_then_close(window, show=MainWindow.show):
    def watch(moment):
        if moment.snapshot.update > 10 and window.isVisible():
            print(QApplication.platformName(), "torch" in sys.modules, "sklearn" in sys.modules)
            QTimer.singleShot(0, window.close)
            window.session.shown.disconnect(watch)
    window.session.shown.connect(watch)
    window.session.play()
    show(window)

MainWindow.show = play_then_close
sys.exit(main.main())
"""


@pytest.mark.skipif(not shutil.which("xvfb-run"), reason="needs Xvfb")
def test_the_real_window_opens_trains_and_closes_without_the_slow_libraries():
    command = ["xvfb-run", "-a", "-s", "-screen 0 1440x900x24", sys.executable, "-c", LAUNCH]
    result = subprocess.run(
        command, capture_output=True, text=True, cwd=ROOT, env=without("QT_QPA_PLATFORM", "WAYLAND_DISPLAY")
    )
    assert (result.returncode, result.stdout) == (0, "xcb False False\n"), result.stderr
