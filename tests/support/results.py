"""Sample results, shaped like real ones, for testing what is made from them."""

from msgspec.structs import replace

from lassocheck.checks.loading.program import Note
from lassocheck.checks.report.data import Diagnosis, Example, Part, PathPlot, Verdict
from lassocheck.grader.intake.submission import Identity
from lassocheck.grader.results.result import Adjustment, Provenance, Result

HOSTILE = (
    "</pre></title>\"'><img src=x onerror=alert(1)>`<script>alert(2)</script>`[red]\x1b[2J\u202e"
)
# Each function's role, points and number of claims.
FUNCTIONS = {
    "soft_threshold": ("threshold", 10, 4),
    "coordinate_update": ("update", 15, 8),
    "lasso_cd": ("lasso", 45, 22),
    "lasso_path": ("path", 20, 16),
    "ridge": ("ridge", 10, 10),
}
TITLES = (
    "Soft-thresholding under orthonormal X",
    "The answer minimises the objective",
    "Coefficients outside the active set are exactly zero",
    "The residual sum of squares never falls as alpha grows",
)
EXAMPLE = Example(
    code="import numpy as np\n"
    f"X = np.array({[[float(i == j) for j in range(3)] for i in range(7)]})\n"
    "y = np.array([3.0, 0.0, 0.0, 0.0, 0.0, 0.0, 0.0])\n"
    "lasso_cd(X, y, 2.0)",
    got="[1. 0. 0.]",
    expected="[2. 0. 0.]",
)
PATH_EXAMPLE = Example("lasso_path([[1.0]], [3.0], [2.0, 4.0])", "[[1.]\n [0.]]", "[[2.]\n [1.]]")
SCALING = Diagnosis(
    id="scaling",
    function="lasso_cd",
    title="Solves the lasso at another scaling",
    message="Your answers are exactly right for `2·alpha`.",
    hint="The objective has no ½ before the squared error: what does that do to the threshold?",
)
MISSING = Diagnosis(
    id="missing",
    function="ridge",
    title="A function is missing",
    message="There is no `ridge`, but there is a `rigde`.",
    hint="Is the name spelt as in the handout?",
)
NOT_DEFINED = "`ridge` is not defined."
LATE = Adjustment("late", "2 days late, at 10% a day", 52.0)


def part(function, failed=0, example=None, not_run="", **changes):
    """A function that fails its first `failed` claims, or whose claims were all `not_run`."""
    role, points, count = FUNCTIONS[function]
    weight = points / count
    titles = [*TITLES, *(f"Property {k} holds on every problem" for k in range(5, count + 1))]
    verdicts = [Verdict(f"claim-{k}", t, "passed", weight, weight) for k, t in enumerate(titles)]
    for k in range(failed):
        message = f"On {k + 3} of 40 problems, `beta[{k}]` is off by as much as 0.5."
        verdicts[k] = replace(
            verdicts[k], status="failed", score=0.0, message=message, example=example
        )
    if not_run:
        verdicts = [replace(v, status="not-run", score=0.0, message=not_run) for v in verdicts]
    standing = "void" if not_run else "slip" if failed else "right"
    score = round(sum(verdict.score for verdict in verdicts), 2)
    return replace(Part(role, function, tuple(verdicts), standing, "", score, points), **changes)


def plot(alphas=(8.0, 4.0, 2.0, 1.0, 0.5, 0.25, 0.0), slopes=(3.0, -2.0, 1.0)):
    def path(factor):
        return [[b * max(0, 1 - factor * a / abs(b)) for b in slopes] for a in alphas]

    return PathPlot("lasso_path", list(alphas), student=path(1.0), truth=path(0.5))


def full_marks(student="student-01", name="", **changes):
    result = Result(
        student=student,
        name=name,
        score=100.0,
        max_score=100.0,
        status="graded",
        parts=tuple(part(function) for function in FUNCTIONS),
        identity=Identity(student=student, name=name),
        provenance=Provenance(
            "a1" * 32, "b2" * 32, "c3" * 32, "landlock", {"lassocheck": "0.1.0", "numpy": "2.3.1"}
        ),
    )
    return replace(result, **changes)


def mistaken(student="student-02", name="", **changes):
    """A factor of two in lasso_cd, which lasso_path inherits, and no ridge."""
    parts = (
        part("soft_threshold"),
        part("coordinate_update"),
        part("lasso_cd", 3, EXAMPLE, score=27.0, adjustment="A slip earns at least 60%."),
        part("lasso_path", 2, PATH_EXAMPLE, score=13.0, inherits="lasso_cd"),
        part("ridge", not_run=NOT_DEFINED),
    )
    notes = (
        Note("Cell 2 was skipped: it runs a shell command."),
        Note("Cell 7, line 3 failed: there is no file `data.csv`.", matters=True),
    )
    result = full_marks(student, name, score=65.0, parts=parts, diagnoses=(SCALING, MISSING))
    return replace(result, **{"notes": notes, "plot": plot(), **changes})


def in_review(student="student-03", name=""):
    reasons = ("`lasso_cd` hands the work to sklearn.linear_model.",)
    return mistaken(student, name, status="review", remedy="accept", review=reasons, score=9.5)


def unscored(student="student-04", name="", status="unreadable", reason="The notebook is empty."):
    return full_marks(
        student, name, status=status, reason=reason, remedy="score", score=None, parts=()
    )


def hostile(student="a b#c?d%41&'$(x)<b>"):
    """Markup and control characters in every field that someone else's text can reach."""
    text = HOSTILE + "W" * 200
    verdict = Verdict("claim", text, "failed", 0.0, 1.0, text, Example(text, text, text))
    return full_marks(
        student,
        text,
        status="review",
        parts=(Part("lasso", HOSTILE, (verdict,), "wrong", text, 0.0, 1.0, text),),
        diagnoses=(Diagnosis("crash", HOSTILE, text, text, text, text),),
        notes=(Note(text), Note(text, matters=True)),
        review=(text,),
        adjustments=(Adjustment("override", text, 100.0),),
        plot=replace(plot(), function=text),
    )


def cohort(size):
    """A class that is mostly right, with some of everything else."""
    kinds = [full_marks(), mistaken(), full_marks(), mistaken(score=52.0, adjustments=(LATE,))] * 5
    kinds[5], kinds[11] = in_review(), unscored()
    for k in range(size):
        identity = Identity(student=f"student-{k + 1:04}", name=f"Sample Name {k + 1}")
        yield replace(kinds[k % len(kinds)], student=identity.student, identity=identity)
