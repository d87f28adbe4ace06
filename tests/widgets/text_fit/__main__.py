"""List the text that is cut, elided or overlapped in the window, each fault once, with where it first shows.

    python -m tests.widgets.text_fit first xor-tanh 1024x768 plain update panel=network --pictures /tmp/fit

The words name lessons or experiments, sizes, modes, moments and panels. A kind left out is taken whole.
"""

import argparse
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from PySide6.QtGui import QPainter
from PySide6.QtWidgets import QApplication

from tests.widgets.text_fit.sweep import Selection, sweep


def save_marked(window, faults, path):
    """Save a picture of the window with a red box around each fault."""
    picture = window.grab()
    with QPainter(picture) as painter:
        painter.setPen("red")
        for fault in faults:
            painter.drawRect(fault.box.adjusted(-2, -2, 2, 2))
    path.parent.mkdir(parents=True, exist_ok=True)
    picture.save(str(path))


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("words", nargs="+", help='"all", or the words that narrow the sweep')
    parser.add_argument("--pictures", type=Path, help="a folder for a picture of each view")
    arguments = parser.parse_args()
    try:
        scenes, selection = Selection.of(arguments.words)
    except ValueError as error:
        parser.error(str(error))
    _ = QApplication(["text-fit", "-platform", "offscreen"])
    known, views, failed = set(), 0, 0
    for scene in scenes:
        with TemporaryDirectory() as home:
            os.environ["BACKPROP_STUDIO_HOME"] = home
            for view, window, faults in sweep(scene, selection):
                views += 1
                failed += bool(faults)
                if faults:
                    new = [f"    {each}" for each in faults if each not in known]
                    print(f"{view}: {len(faults)} faults", *new, sep="\n", flush=True)
                    known.update(faults)
                if arguments.pictures:
                    save_marked(window, faults, arguments.pictures / f"{view.replace(' ', '-')}.png")
        print(f"After {scene}, {failed} of {views} views have faults.", flush=True)
    return bool(failed) or not views


sys.exit(main())
