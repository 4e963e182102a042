"""The lecture's experiment on the diabetes data of Efron, Hastie, Johnstone and Tibshirani."""

from dataclasses import dataclass

import numpy as np

from lassocheck.reference.fitting import PathSolver, fit, standardise
from lassocheck.reference.lasso import lasso_path
from lassocheck.reference.objectives import Array
from lassocheck.reference.ridge import ridge_path

FEATURES = ("age", "sex", "bmi", "bp", "s1", "s2", "s3", "s4", "s5", "s6")


@dataclass(frozen=True)
class Experiment:
    """A row or entry for each α of the grid."""

    alphas: Array
    slopes: Array
    training_errors: Array
    test_errors: Array

    @property
    def best(self) -> int:
        return int(self.test_errors.argmin())


def diabetes() -> tuple[Array, Array]:
    """The ten features and the target, each standardised over all 442 rows."""
    from sklearn.datasets import load_diabetes

    X, y = load_diabetes(return_X_y=True, scaled=False)
    return standardise(X), standardise(y)


def halves() -> list[Array]:
    """Training X, test X, training y and test y, split as in the lecture."""
    from sklearn.model_selection import train_test_split

    return list(train_test_split(*diabetes(), test_size=0.5, random_state=0))


def ridge_experiment() -> Experiment:
    return _experiment(ridge_path, np.logspace(5, -5, 20), halves())


def lasso_experiment() -> Experiment:
    """The lecture's grid is in scikit-learn's units, which are ours divided by 2n."""
    data = halves()
    return _experiment(lasso_path, 2 * len(data[0]) * np.logspace(1, -5, 20), data)


def _experiment(solver: PathSolver, alphas: Array, data: list[Array]) -> Experiment:
    X_train, X_test, y_train, y_test = data
    models = fit(solver, X_train, y_train, alphas)
    return Experiment(
        alphas, models.slopes, models.errors(X_train, y_train), models.errors(X_test, y_test)
    )
