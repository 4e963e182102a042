"""Call one submission's functions, and bound what their endless loops can cost."""

import builtins
import re
from dataclasses import dataclass, replace

import numpy as np

from lassocheck.checks.cases.case import Case
from lassocheck.checks.cases.kind_groups import SOLVERS
from lassocheck.checks.cases.trial import Fit, Trial, fits_among
from lassocheck.checks.judging.plan import Plan
from lassocheck.checks.running.patching import Patch
from lassocheck.checks.running.protocol import NO_PATCH, Runner

# Once timeouts have cost a submission this many times the limit, it gets a tenth of the limit.
PATIENCE = 6
_OWN_CHECK = re.compile(r"\AAssertionError|\b(raise\b|stop(ifnot)?\().*\Z")


@dataclass
class TimedRunner:
    runner: Runner
    limit: float
    patch: Patch = NO_PATCH
    wasted: float = 0.0
    edit_seconds: float = np.inf  # left for trying edits; limited only where no grade depends on it

    def answer(
        self, plan: Plan, cases: list[Case], share: float = 1.0, *, briefly: bool = False
    ) -> list[Trial]:
        """The list ends early after a fatal fault."""
        trials = self._answer(plan, cases, share, briefly=briefly)
        if not (self.patch.rounds or (trials and trials[-1].reply.ends_run)):
            trials = [self._excused(plan, trial) or trial for trial in trials]
        return list(map(_without_text, trials)) if self.patch.helpers else trials

    def _answer(
        self, plan: Plan, cases: list[Case], share: float, *, briefly: bool = False
    ) -> list[Trial]:
        if not cases:
            return []
        jobs = [plan.job(case, briefly=briefly).under(self.patch) for case in cases]
        seconds = self.limit * (share if self.wasted < PATIENCE * self.limit else 0.1)
        replies = self.runner.run(plan.contract.function.name, jobs, seconds)
        if replies[-1].timed_out:
            self.wasted += seconds
        return list(map(plan.contract.read, cases, replies))

    def _excused(self, plan: Plan, trial: Trial) -> Fit | None:
        """A solver may check its own progress to a tolerance that suits numbers near 1. If it is
        right on the same problem at that scale, our large numbers were at fault."""
        case, fault = trial.case, None if trial.reply.cut else trial.reply.fault
        said = f"{fault.message}\n{fault.traceback}" if fault else ""
        if not (case.kind in SOLVERS and _OWN_CHECK.search(said)):
            return None
        if any(probe.reply.fault for probe in self._answer(plan, _exact_and_large(case), 1.0)):
            return None  # it objects to the size itself
        gentler, factor = case.gentler()
        for fit in fits_among(self._answer(plan, [gentler], 1.0)):
            if not fit.trouble and fit.distance(fit.best_steps).max() <= fit.tolerance:
                shorter = np.abs(gentler.X).max() / np.abs(case.X).max()
                intercepts = None if fit.intercepts is None else fit.intercepts / factor / shorter
                return replace(fit, case=case, betas=fit.betas / factor, intercepts=intercepts)
        return None


def _exact_and_large(like: Case) -> list[Case]:
    """A large answer, and a large penalty. One step solves each, with no rounding and a small
    objective. Their truth is not used."""
    length = {"any": 16.0, "unit": 0.5, "standardised": 1.0}[like.design.columns]
    X = np.array([[length], [-length], [length], [-length]])
    tiny = (1.0 if like.design.standardise else length) ** 2 / 2**16
    large = max(like.alphas.max(), 16 * length)
    return [
        replace(like, X=X, y=y, alphas=np.array([alpha]), truth=np.zeros((1, 1)), form="plain")
        for y, alpha in ((4096 * X[:, 0], tiny), (X[:, 0] / length, large))
    ]


def _without_text(trial: Trial) -> Trial:
    """Code that ran beside our helpers could put their source in a message."""
    if fault := trial.reply.fault:
        error = fault.message.partition(":")[0]
        known = isinstance(getattr(builtins, error, None), type)
        trial.trouble = f"it raises {error}" if known else "it gives no answer"
        trial.reply = replace(trial.reply, fault=replace(fault, message=error * known))
    elif trial.trouble and not trial.diverged:
        trial.trouble = "its answer has the wrong shape"
    return trial
