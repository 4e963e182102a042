"""What the notes say that is true, and that no single call of a student's solver can show."""

import numpy as np

from lassocheck.checks.lecture.problems import AGREEMENT, distance, problems
from lassocheck.checks.lecture.statement import Confirmation, note
from lassocheck.reference.constrained import ball, constrained_lasso, constrained_ridge
from lassocheck.reference.diabetes import lasso_experiment, ridge_experiment
from lassocheck.reference.fitting import centre, cross_validate
from lassocheck.reference.lasso import lasso, lasso_path
from lassocheck.reference.objectives import alpha_max, rss, shrink
from lassocheck.reference.ridge import least_squares, ridge
from lassocheck.reference.subset import best_subset

CONSTRAINED_FORMS = ((constrained_lasso, 1), (constrained_ridge, 2))
# A constant column this long needs so small a coefficient that the penalty cannot feel it.
UNPENALISED = 1e10

# fmt: off
PRINTED_RIDGE = (-0.00133414, -0.11633839, 0.27727779, 0.16477408, -0.01101457,
                 -0.05313174, -0.12380363, 0.06682291, 0.28140028, 0.04766235)
PRINTED_LASSO = (0, -0.11588826, 0.33891449, 0.16367789, -0.04436525,
                 0, -0.13020369, 0, 0.37168991, 0)
# fmt: on


def agreement(errors: list[float], what: str) -> Confirmation:
    worst = np.max(errors)
    return Confirmation(
        worst <= AGREEMENT, f"In {len(errors)} comparisons, {what} by at most {worst:.1e}."
    )


@note("PSL")
def rss_decomposition(seed: int) -> Confirmation:
    """If XᵀX = I, RSS(β) = RSS(β_LS) + ‖β − β_LS‖², so the objective splits by coordinate."""
    errors = []
    for X, y, rng in problems(seed, orthonormal=True):
        best = least_squares(X, y)
        beta, alpha = rng.normal(size=len(best)), rng.uniform(0, 2)
        errors.append(distance(rss(X, y, beta), rss(X, y, best) + np.sum((beta - best) ** 2)))
        errors.append(distance(lasso(X, y, alpha), shrink(best, alpha / 2)))
    return agreement(
        errors, "the two sides, or the lasso and its coordinates solved apart, differed"
    )


@note("PSL")
def hard_threshold(seed: int) -> Confirmation:
    """If XᵀX = I, best-subset selection (RSS + α‖β‖₀) keeps each least-squares coefficient that
    exceeds √α in size, and zeroes the rest."""
    errors = []
    for X, y, _ in problems(seed, columns=(1, 5), orthonormal=True):
        best = least_squares(X, y)
        for threshold in np.abs(best).max() * np.array([0.3, 0.99, 1.01]):
            kept = np.where(np.abs(best) > threshold, best, 0)
            errors.append(distance(best_subset(X, y, threshold**2), kept))
    return agreement(errors, "a search of every subset differed from that rule")


@note("W5")
def centring(seed: int) -> Confirmation:
    """On centred data an unpenalised intercept is 0 and changes no slope."""
    errors = []
    for X, y, rng in problems(seed):
        X, y = centre(X), centre(y)
        alpha = rng.uniform(0.05, 0.9) * alpha_max(X, y)
        with_constant = np.column_stack([np.full(len(y), UNPENALISED), X])
        for solver in lasso, ridge:
            first, *slopes = solver(with_constant, y, alpha)
            errors.append(distance([first * UNPENALISED, *slopes], [0, *solver(X, y, alpha)]))
    return agreement(errors, "adding a free intercept moved it from 0, or moved a slope,")


@note("W5")
def budget_limits(seed: int) -> Confirmation:
    """In the constrained form, a budget t = 0 gives 0, and a large t gives least squares."""
    errors = []
    hair = 1e-10  # each limit is approached as well as reached
    for X, y, _ in problems(seed, count=15):
        best = np.linalg.lstsq(X, y)[0]
        for solver, norm in CONSTRAINED_FORMS:
            enough = float(np.linalg.norm(best, norm))
            errors += [distance(solver(X, y, t), 0) for t in (0, hair)]
            errors += [distance(solver(X, y, t), best) for t in (enough - hair, 10 * enough)]
    return agreement(errors, "lasso and ridge missed those limits")


@note("W5")
def bias_variance(seed: int) -> Confirmation:
    """As α grows, ridge's total variance falls and its squared bias rises."""
    alphas = (0.1, 1, 10, 100)
    variances, biases = [], []
    for X, _, rng in problems(seed):
        truth = rng.normal(size=X.shape[1])
        # Ridge is linear in y: β = Hy. Under unit noise its mean is HXβ and its variance ‖H‖².
        maps = [np.column_stack([ridge(X, row, a) for row in np.eye(len(X))]) for a in alphas]
        variances.append([np.sum(H**2) for H in maps])
        biases.append([np.sum((H @ X @ truth - truth) ** 2) for H in maps])
    fell, rose = np.diff(variances) < 0, np.diff(biases) > 0
    return Confirmation(
        bool(fell.all() and rose.all()),
        f"In {fell.size} tenfold steps of α on {len(biases)} problems, the exact variance fell "
        f"{fell.sum()} times and the exact squared bias rose {rose.sum()} times.",
    )


@note("W5")
def cross_validation(seed: int) -> Confirmation:
    """K-fold cross-validation picks α, the same one as scikit-learn's LassoCV on the same folds
    and grid."""
    from sklearn.linear_model import LassoCV

    errors, same_choice = [], []
    for X, y, rng in problems(seed, count=12, rows=(30, 60)):
        alphas = alpha_max(centre(X), centre(y)) * np.geomspace(0.5, 0.005, 8)
        folds = int(rng.integers(3, 6))
        ours = cross_validate(lasso_path, X, y, alphas, folds)
        grid = alphas / (2 * len(y))
        theirs = LassoCV(alphas=grid, cv=folds, tol=1e-13, max_iter=100_000).fit(X, y)
        errors.append(distance(ours.errors.T / theirs.mse_path_, 1))
        same_choice.append(ours.best_alpha / (2 * len(y)) == theirs.alpha_)
    close, evidence = agreement(errors, "the held-out errors differed, in proportion,")
    return Confirmation(
        close and all(same_choice), f"{evidence} Both chose the same α {sum(same_choice)} times."
    )


@note("both")
def corner_geometry(seed: int) -> Confirmation:
    """In two dimensions the solution is where an RSS contour touches the diamond or the circle,
    and a whole region of y lands on a corner of the diamond."""
    errors, on_diamond_corner, on_circle_axis = [], [], []
    for X, y, rng in problems(seed, columns=(2, 2)):
        for solver, norm in CONSTRAINED_FORMS:
            t = rng.uniform(0.2, 0.9) * float(np.linalg.norm(least_squares(X, y), norm))
            beta = solver(X, y, t)
            least_on_edge = min(rss(X, y, point) for point in t * ball(norm))
            errors += [distance(np.linalg.norm(beta, norm), t), rss(X, y, beta) - least_on_edge]
        # The region for the corner (1, 0): seen from there, Xᵀr is within 45° of the first axis.
        pull = rng.uniform(1, 10) * np.array([1, rng.choice([-1, 1]) * rng.uniform(0.05, 0.95)])
        y = X[:, 0] + X @ np.linalg.solve(X.T @ X, pull)
        on_diamond_corner.append(constrained_lasso(X, y, 1)[1] == 0)
        on_circle_axis.append(constrained_ridge(X, y, 1)[1] == 0)
    touches, evidence = agreement(
        errors, "the solution left the edge, or lost to another point on it,"
    )
    return Confirmation(
        touches and all(on_diamond_corner) and not any(on_circle_axis),
        f"{evidence} Of {len(on_diamond_corner)} responses drawn from a corner's region, the lasso "
        f"put {sum(on_diamond_corner)} exactly on the axis and ridge {sum(on_circle_axis)}.",
    )


@note("W5")
def diabetes(seed: int) -> Confirmation:
    """On the diabetes data, the least test error is at α = 69.519 for ridge and α = 13.155 for
    the lasso, with the coefficients that the lecture prints."""
    holds, evidence = [], []
    # Ridge is printed to eight places. The lecture's lasso had not quite converged.
    for name, experiment, index, printed, tolerance in (
        ("Ridge", ridge_experiment(), 6, PRINTED_RIDGE, 1e-8),
        ("The lasso", lasso_experiment(), 8, PRINTED_LASSO, 2e-5),
    ):
        best = experiment.best
        error = distance(experiment.slopes[best], printed)
        holds.append(best == index and error <= tolerance)
        evidence.append(
            f"{name} chose α = {experiment.alphas[best]:.3f} (grid index {best}) and is within "
            f"{error:.1e} of the printed coefficients."
        )
    return Confirmation(all(holds), " ".join(evidence))
