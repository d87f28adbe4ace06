import gc
import sys
from types import ModuleType

from PySide6.QtCore import QObject

from widgets.session.garbage_collector import MODULES_OF_A_LIBRARY, GarbageCollector


def test_a_library_imported_later_is_left_out_of_collections_too(qtbot, monkeypatch):
    owner = QObject()
    collector = GarbageCollector(owner)
    try:
        collector.freeze()
        library = [ModuleType(f"library.part{part}") for part in range(MODULES_OF_A_LIBRARY)]

        def looked_through():
            return any(each is library[0] for each in gc.get_objects())

        assert looked_through()
        for module in library:
            monkeypatch.setitem(sys.modules, module.__name__, module)
        qtbot.waitUntil(lambda: not looked_through())
    finally:
        collector.close()
        gc.unfreeze()
