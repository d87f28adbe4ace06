"""One module for each kind of layer. They are all imported here, which makes their kinds known."""

import pkgutil
from importlib import import_module

for _module in pkgutil.iter_modules(__path__):
    import_module(f"{__name__}.{_module.name}")
