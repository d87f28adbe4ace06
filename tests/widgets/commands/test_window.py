import subprocess
import sys

PROGRAM = """
import sys

from simulator import Experiment, Run
from simulator.commands.blas_import import import_blas_alone
from widgets.commands import window

import_blas_alone()
window._load_qt()
window._load_pyqtgraph()
import widgets.shell.application

Run(Experiment.from_dict({"network": {"hidden": [64, 64]}})).train(1)
assert not {"scipy.linalg", "sklearn", "torch", "pyarrow", "ziamath", "PIL"} & sys.modules.keys()
assert not [name for name in sys.modules if "analysis.inspector" in name or name.endswith("solution_panel")]

import PySide6.QtWidgets
import pyqtgraph
import scipy.linalg

assert scipy.linalg.solve([[2.0]], [6.0]) == 3
assert pyqtgraph.QtWidgets.QDial is PySide6.QtWidgets.QDial and "QWizard" in dir(PySide6.QtWidgets)
"""


def test_launching_imports_no_slow_library_and_its_shortcuts_leave_the_others_whole():
    subprocess.run([sys.executable, "-c", PROGRAM], check=True)
