import re
import subprocess
import sys

import simulator


def test_every_name_that_the_manual_imports_has_a_short_form(pytestconfig):
    root = pytestconfig.rootpath
    manual = "\n".join(
        page.read_text(encoding="utf-8") for page in [root / "README.md", *root.glob("docs/*.md")]
    )
    imported = re.findall(r"^from simulator\.\S+ import (.+)", manual, re.MULTILINE)
    names = {name for line in imported for name in line.split(", ")}
    assert names <= set(simulator.__all__)
    described = (root / "docs" / "python.md").read_text(encoding="utf-8")
    for name in simulator.__all__:
        assert getattr(simulator, name) and name in dir(simulator) and name in described


def test_the_longer_paths_lead_to_the_same_things():
    from simulator import export
    from simulator.analysis.gradients.diagnosis import flow, hints
    from simulator.analysis.gradients.gradient_check import check_gradients
    from simulator.analysis.rivals.race import Race
    from simulator.analysis.rules.conditioning import trials_so_far
    from simulator.analysis.surface.bowl import critical_rate
    from simulator.data import tables
    from simulator.lessons.claims import faults
    from simulator.opening import open_lesson

    for each in (
        *(flow, hints, check_gradients, Race, trials_so_far, critical_rate, faults, open_lesson),
        *(tables.interpret, tables.parse_table, tables.read_inputs, tables.read_table),
        *(export.load_weights, export.save_weights, export.write_script),
    ):
        assert getattr(simulator, each.__name__) is each


def test_importing_the_package_loads_nothing_slow_or_optional(pytestconfig):
    program = "import sys, simulator; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", program], cwd=pytestconfig.rootpath, text=True)
    slow = {"pandas", "pyarrow", "torch", "sklearn", "PySide6", "simulator.export", "simulator.lessons"}
    assert not slow & set(loaded.split())
