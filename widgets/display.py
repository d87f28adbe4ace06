"""Whether Qt can open a window here. Qt itself would abort, so this is asked first, and imports no Qt.

`./run` also runs this file as a script, which prints the Debian packages that are missing.
"""

import ctypes
import os
import sys

# Each library that Qt's Linux builds load, with its Debian or Ubuntu package.
_ALWAYS = {
    "libEGL.so.1": "libegl1",
    "libGL.so.1": "libgl1",
    "libglib-2.0.so.0": "libglib2.0-0",
    "libfontconfig.so.1": "libfontconfig1",
    "libdbus-1.so.3": "libdbus-1-3",
    "libxkbcommon.so.0": "libxkbcommon0",
}
_FOR_X11 = {
    "libxcb-cursor.so.0": "libxcb-cursor0",
    "libxcb-icccm.so.4": "libxcb-icccm4",
    "libxcb-keysyms.so.1": "libxcb-keysyms1",
    "libxcb-shape.so.0": "libxcb-shape0",
    "libxcb-randr.so.0": "libxcb-randr0",
    "libxkbcommon-x11.so.0": "libxkbcommon-x11-0",
}


def missing_packages(x11: bool = True) -> list[str]:
    """The Debian packages of the libraries that Qt cannot load. `x11` adds those for an X display."""
    if sys.platform != "linux":
        return []
    needed = _ALWAYS | _FOR_X11 if x11 else _ALWAYS
    missing = []
    for library, package in needed.items():
        try:
            ctypes.CDLL(library)
        except OSError:
            missing.append(package)
    return missing


def obstacle() -> str:
    """What stands in the way of a window, in words for the user; empty if nothing does."""
    platform = os.environ.get("QT_QPA_PLATFORM", "")
    needs_display = sys.platform == "linux" and (not platform or platform.startswith(("xcb", "wayland")))
    if needs_display and not (os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
        return (
            "There is no display, so the window cannot open. "
            "To train without one, use: backprop-studio train LESSON or FILE"
        )
    on_wayland = bool(os.environ.get("WAYLAND_DISPLAY")) and not platform.startswith("xcb")
    if missing := missing_packages(x11=needs_display and not on_wayland):
        return (
            "Qt needs system libraries that are missing. On Debian or Ubuntu, install them with:\n"
            f"  sudo apt-get install {' '.join(missing)}"
        )
    return ""


if __name__ == "__main__":
    print(*missing_packages())
