"""Where the program keeps what belongs to one user."""

import os
from pathlib import Path

import platformdirs


def user_folder() -> Path:
    """The folder for preferences, progress, the log and recovery files. It may not exist yet."""
    return Path(os.environ.get("BACKPROP_STUDIO_HOME") or platformdirs.user_data_dir("backprop-studio"))
