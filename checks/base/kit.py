"""Students get this package without our solvers. Code that needs them asks here first."""

from importlib.util import find_spec
from pathlib import Path

from lassocheck.checks.base.errors import Refusal

HAS_SOLVERS = find_spec("lassocheck.reference.lasso") is not None
# In a kit, this folder holds the assignment that it was released for, with its public cases.
CARRIED = Path(__file__).parents[1] / "released"


def require_solvers(purpose: str) -> None:
    if not HAS_SOLVERS:
        raise Refusal(
            f"{purpose} needs the full lassocheck; the student kit has only stored cases."
        )
