"""Rules that keep the source easy to enter. The import contracts in pyproject.toml hold the layers."""

import ast
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parent.parent
PACKAGES = ("simulator", "widgets")


def test_no_two_classes_share_a_name():
    sources = [path for package in PACKAGES for path in (ROOT / package).rglob("*.py")]
    nodes = (node for path in sources for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))))
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1] == []


@pytest.mark.parametrize("package", PACKAGES)
def test_a_package_has_at_most_six_loose_modules(package):
    assert len(list((ROOT / package).glob("*.py"))) <= 6
