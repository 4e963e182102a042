"""Every tolerance, with its reason."""

from typing import Annotated

from msgspec import Meta, Struct

Tolerance = Annotated[float, Meta(gt=0, le=1e9)]


class Tolerances(Struct, frozen=True, forbid_unknown_fields=True):
    """The three that an assignment may change."""

    # For iterative solvers, as a share of the problem's own scale. A solver that stops at a
    # change of 1e-3 errs by about 1e-6 of LARGE_SCALE; a mistake in the formula, by 1e-2 or more.
    relative: Tolerance = 1e-3
    # For one-line formulas. Leaves room for single precision or a guard of 1e-6 in a divisor.
    closed_form: Tolerance = 1e-4
    # Absolute, on coefficients of size 1. Students are told this figure.
    accuracy: Tolerance = 1e-4


# Correctness is judged with the largest coefficient this big, so that any sensible absolute
# stopping rule is tight enough.
LARGE_SCALE = 1000.0
# A timeout is retried at this scale, where a stopping rule near machine precision can be met.
# It is a power of two, so the problem stays exactly the same.
RETRY_SCALE = 1 / 1024
# A case is kept only if textbook descent gets this close (as a share of the largest coefficient)
# in this many sweeps, so 100 sweeps in any order are plenty.
SCREEN_ERROR = 1e-6
SCREEN_SWEEPS = 50
# The least eigenvalue of the columns' correlations. Above it, a sweep in any order cuts the error
# by a tenth or more, whichever coefficients are active.
SCREEN_EIGENVALUE = 0.09
# No stopping rule explains a difference this large (as a share of the problem's scale). So a
# coefficient must be 0, or must not be, only when it is this far from its threshold.
MARGIN = 1e-2
# Columns count as orthogonal, or of length 1, within rounding.
STRUCTURE = 1e-9
# An answer this many times the problem's scale has diverged.
DIVERGED = 1e6
# A diagnosis must reproduce every answer this closely, as a share of the problem's scale.
EXPLAINED = 1e-4
# Below this condition number, descent converges at every penalty, and not just the screened one.
WELL_CONDITIONED = 15.0
# On the slow problem, with coefficients of size 1. Descent gets this close in 210 sweeps (420 if it
# draws coordinates at random), and to 3e-5 if it stops at a change of 1e-6.
CONVERGED = 1e-3
# A traced step is exact within this share, which leaves room for single precision.
EXACT_STEP = 1e-4
# A function that iterates is compared with the instructor's at coefficients of size 3, where
# descent that stops at a change of 1e-3 errs by less than the first. No stopping rule explains more
# than the second, and an error between the two is held for review.
ITERATED, STOPPED_EARLY = 1e-3, 1e-2
# An answer's size counts as at least this many tolerances, so that rounding around 0 passes.
LEAST_SIZE = 100
# Inputs are moved by this share. If the answer then jumps, right functions may differ on them.
NUDGE = 1e-7
# A gradient method is set only problems whose eigenvalues are within this ratio, as it needs about
# ten times as many steps.
GRADIENT_CONDITION = 60.0
# The word `max_iter`: for descent, which may count single coordinates, and for gradient steps.
MAX_ITER, MAX_STEPS = 1000, 20_000
