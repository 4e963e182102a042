"""The kinds of function. Each file here adds its own to KINDS, by a list of the same name."""

import pkgutil
from importlib import import_module

from lassocheck.checks.cases.kind import Kind

KINDS: dict[str, Kind] = {
    kind.name: kind
    for module in pkgutil.iter_modules(__path__)
    for kind in getattr(import_module(f"{__name__}.{module.name}"), "KINDS", ())
}
