"""Which release this is."""

from importlib.metadata import PackageNotFoundError, version


def name_and_version() -> str:
    try:
        return f"Backprop Studio {version('backprop-studio')}"
    except PackageNotFoundError:
        return "Backprop Studio (run from its sources)"
