"""`./run`, with stand-ins for Python and uname, so that nothing is installed."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs a POSIX shell")

ROOT = Path(__file__).parent.parent
# It gives its version as the Python that it stands for, and asks the real pip for its configuration.
PYTHON = """#!/bin/sh
case "$*" in
-c*)
    exec "{real}" -c "import sys; sys.version_info = (3, {minor}, 0)
sys.modules['ensurepip'] = {venv}; $2" ;;
*"-m venv"*)
    rm -rf "$4"; mkdir -p "$4/bin"; cp "$0" "$4/bin/python"
    printf '#!/bin/sh\\necho 3.{minor} "$@"' > "$4/bin/backprop-studio"; chmod +x "$4/bin/backprop-studio" ;;
*"config list") [ "$PIP_CONFIG_FILE" = /dev/null ] || "{real}" "$@" | grep -E '^(:env:|only-in-this-test)' ;;
*" install "*) echo "$@" >> "{log}" ;;
esac
"""


class Computer:
    """A copy of the project on a computer that has only the programs that it is given."""

    def __init__(self, folder):
        self.project = folder / "my project"
        self.programs = folder / "bin"
        self.log = folder / "installs"
        self.project.mkdir()
        self.programs.mkdir()
        for name in ("run", "pyproject.toml"):
            shutil.copy(ROOT / name, self.project)
        for name in ("cat", "chmod", "cksum", "cp", "dirname", "grep", "id", "mkdir", "rm"):
            (self.programs / name).symlink_to(shutil.which(name))
        self.be("Linux", "x86_64")

    def be(self, system, machine):
        self._add(
            "uname", f'#!/bin/sh\nif [ "$1" = -s ]; then echo {system}; else echo {system} {machine}; fi'
        )

    def add_python(self, name, minor, venv=True):
        self._add(
            name, PYTHON.format(real=sys.executable, minor=minor, log=self.log, venv="sys" if venv else None)
        )

    def run(self, *arguments, **variables):
        environment = {"PATH": str(self.programs), "PIP_CONFIG_FILE": os.devnull} | variables
        return subprocess.run(
            [self.project / "run", *arguments], env=environment, capture_output=True, text=True
        )

    def _add(self, name, text):
        (self.programs / name).write_text(text)
        (self.programs / name).chmod(0o755)


@pytest.fixture
def computer(tmp_path):
    return Computer(tmp_path)


@pytest.mark.parametrize(
    ("system", "pythons", "chosen"),
    [
        ("Linux x86_64", {"python3": 11, "python3.14": 14}, "3.11"),
        ("Linux x86_64", {"python3": 9, "python3.12": 12}, "3.12"),
        ("Linux x86_64", {"python3": 15, "python3.14": 14}, "3.14"),
        ("Linux x86_64", {"python3": 15}, "3.15"),
        ("Darwin arm64", {"python3": 14, "python3.13": 13}, "3.14"),
        ("Darwin x86_64", {"python3": 14, "python3.13": 13}, "3.13"),
    ],
)
def test_it_prefers_a_python_that_has_every_wheel(computer, system, pythons, chosen):
    computer.be(*system.split())
    for name, minor in pythons.items():
        computer.add_python(name, minor)
    assert computer.run("train", "xor").stdout == f"{chosen} train xor\n"
    assert computer.run().stdout == f"{chosen}\n"
    assert len(computer.log.read_text().splitlines()) == 1


@pytest.mark.parametrize(
    ("system", "minor", "venv", "words"),
    [
        ("Linux x86_64", 10, True, "3.11 to 3.14"),
        ("Darwin x86_64", 14, True, "3.11 to 3.13"),
        ("Linux x86_64", 12, False, "python3-venv"),
    ],
)
def test_with_no_python_that_can_work_it_says_which_would(computer, system, minor, venv, words):
    computer.be(*system.split())
    computer.add_python("python3", minor, venv)
    result = computer.run()
    assert result.returncode == 1
    assert words in result.stderr
    assert not (computer.project / ".venv").exists()


def test_it_moves_to_a_better_python_once_there_is_one(computer):
    computer.add_python("python3", 15)
    assert computer.run().stdout == "3.15\n"
    computer.add_python("python3.13", 13)
    assert computer.run().stdout == "3.13\n"


@pytest.mark.parametrize(
    ("system", "variables", "configuration", "cpu_build"),
    [
        ("Linux", {}, "timeout = 9", True),
        ("Darwin", {}, "", False),
        ("Linux", {"PIP_INDEX_URL": "file:///mirror"}, "", False),
        ("Linux", {"PIP_EXTRA_INDEX_URL": "file:///mirror"}, "", False),
        ("Linux", {"PIP_NO_INDEX": "1"}, "", False),
        ("Linux", {}, "index_url = file:///mirror", False),
        ("Linux", {}, "find-links = /wheels", False),
    ],
)
def test_linux_takes_the_cpu_build_unless_an_index_is_configured(
    computer, tmp_path, system, variables, configuration, cpu_build
):
    computer.be(system, "arm64")
    computer.add_python("python3", 12)
    # The real pip would add this computer's own files, so its list is cut down to the test's section.
    (tmp_path / "pip.conf").write_text(f"[only-in-this-test]\n{configuration}")
    computer.run(PIP_CONFIG_FILE=str(tmp_path / "pip.conf"), **variables)
    assert ("/whl/cpu" in computer.log.read_text()) == cpu_build
