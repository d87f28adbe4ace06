"""What gets installed on each system, and what works where PyTorch is left out."""

import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

from simulator.base.errors import ignore_progress
from simulator.export import write_script
from simulator.training.warm_up import warm_up

ROOT = Path(__file__).parent.parent
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def allows(name, release, system="linux x86_64", python="3.13"):
    """Whether the package is installed there, and may be of that release."""
    platform, machine = system.split()
    environment = {"sys_platform": platform, "platform_machine": machine, "python_version": python}
    applying = [
        each
        for each in map(Requirement, PROJECT["dependencies"])
        if each.name == name and (not each.marker or each.marker.evaluate(environment))
    ]
    return bool(applying) and all(release in each.specifier for each in applying)


@pytest.mark.parametrize(
    ("system", "has_wheel"),
    [
        ("linux x86_64", True),
        ("linux aarch64", True),
        ("darwin arm64", True),
        ("win32 AMD64", True),
        ("darwin x86_64", False),
        ("win32 ARM64", False),
    ],
)
def test_pytorch_is_asked_for_only_where_it_has_a_wheel(system, has_wheel):
    for python, release in {"3.11": "2.13", "3.14": "2.13", "3.15": "2.15"}.items():
        assert allows("torch", release, system, python) == has_wheel


def test_an_intel_mac_keeps_to_the_numba_that_has_a_wheel():
    assert allows("numba", "0.62.1", "darwin x86_64")
    assert not allows("numba", "0.63", "darwin x86_64")
    assert allows("numba", "0.63", "darwin arm64")


@pytest.mark.parametrize(
    ("name", "release"), [("PySide6-Essentials", "6.8.2"), ("ziamath", "0.12"), ("pyarrow", "23.0.0")]
)
def test_releases_with_known_faults_are_refused(name, release):
    assert allows(name, "99")
    assert not allows(name, release)


def hiding(modules, folder):
    """An environment in which Python, and any child of it, cannot import these modules."""
    folder.mkdir()
    for name in modules:
        (folder / f"{name}.py").write_text(f"raise ModuleNotFoundError('hidden', name={name!r})")
    return os.environ | {"PYTHONPATH": str(folder)}


@pytest.fixture
def without_pytorch(tmp_path):
    """Run Python with PyTorch hidden, and return what it prints."""
    warm_up(ignore_progress)
    environment = hiding(["torch"], tmp_path / "hidden")

    def python(*arguments):
        command = [sys.executable, *map(str, arguments)]
        result = subprocess.run(command, env=environment, cwd=ROOT, capture_output=True, text=True)
        assert result.returncode == 0, result.stderr
        return result.stdout

    return python


def test_without_pytorch_the_check_command_passes_and_says_what_it_left_out(without_pytorch):
    printed = without_pytorch("main.py", "check", "xor-tanh")
    assert "Autograd was left out. PyTorch is not installed." in printed
    assert "Passed" in printed


EXPORTS = """
import sys
from simulator import Experiment, Run, StudioError
from simulator.export import load_weights, save_weights, write_script
run, other = Run(Experiment.from_dict({})), Run(Experiment.from_dict({}))
run.train(3)
save_weights(run.snapshot(), sys.argv[1] + "/weights.safetensors")
load_weights(other, sys.argv[1] + "/weights.safetensors")
assert (other.values == run.values).all()
write_script(run.snapshot(), sys.argv[1] + "/train.py")
try:
    run.to_torch()
except StudioError as error:
    print(error)
"""


def test_without_pytorch_weights_and_scripts_are_exported_and_to_torch_says_why_not(
    without_pytorch, tmp_path
):
    assert without_pytorch("-c", EXPORTS, tmp_path).startswith("PyTorch is not installed.")
    assert "import torch" in (tmp_path / "train.py").read_text()


WINDOW = """
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QApplication
application = QApplication([])
from widgets import MainWindow
from widgets.features.inspector.witnesses import Witnesses

def until(condition):
    while not (window.settled and condition()):
        application.processEvents()

window = MainWindow()
window.show()
until(lambda: True)
window.session.select(parameter=0)
until(lambda: (witnesses := window.findChild(Witnesses)) and witnesses.toolTip())
witnesses = window.findChild(Witnesses)
print(ascii(witnesses.difference.text()), witnesses.autograd.text(), sep="\\n")
window.findChild(QAction, "check_gradients").trigger()
panel = window.panel("gradient_check")
until(lambda: panel.result)
print(ascii(panel.verdict.text()), ascii(panel.notes.text()), sep="\\n")
window.close()
"""


def test_without_pytorch_the_window_confirms_gradients_by_differences(without_pytorch):
    difference, autograd, verdict, notes = without_pytorch("-c", WINDOW).splitlines()
    assert difference.startswith(ascii("✓ finite difference")[:-1])
    assert "Passed" in verdict
    assert "PyTorch is not installed" in notes
    assert "PyTorch is not installed" in autograd


def installed_with(names):
    """These packages, and all that pip would bring with them."""
    found, waiting = set(), list(names)
    while waiting:
        if (name := canonicalize_name(waiting.pop())) not in found:
            found.add(name)
            needs = map(Requirement, requires(name) or [])
            waiting += [each.name for each in needs if not each.marker or each.marker.evaluate({"extra": ""})]
    return found


def test_an_exported_script_needs_only_what_its_instructions_install(start, tmp_path):
    script = tmp_path / "train.py"
    write_script(start().snapshot(), script, epochs=2)
    present = installed_with(re.search(r"pip install (.*)", script.read_text())[1].split())
    absent = [
        module
        for module, packages in packages_distributions().items()
        if module.isidentifier() and present.isdisjoint(map(canonicalize_name, packages))
    ]
    assert "scipy" in absent
    environment = hiding(absent, tmp_path / "hidden")
    result = subprocess.run([sys.executable, script], env=environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
    assert (tmp_path / "train.trained.safetensors").exists()
