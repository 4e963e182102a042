"""The validation report."""

from base64 import b64encode

from lassocheck.checks.claims import CLAIMS
from lassocheck.checks.notes import COUNTEREXAMPLES
from lassocheck.checks.notes.pictures import pictures
from lassocheck.grader.pages import render
from lassocheck.grader.validation.findings import Validation


def validation_page(validation: Validation) -> str:
    return render(
        "validation.html",
        title=f"Validation: {validation.assignment.title}",
        validation=validation,
        claims=[CLAIMS[id] for id in validation.claims],
        facts=[pair for pair in validation.notes if pair[0] not in COUNTEREXAMPLES],
        counterexamples=[pair for pair in validation.notes if pair[0] in COUNTEREXAMPLES],
        pictures=[(picture, b64encode(picture.svg.encode()).decode()) for picture in pictures()],
    )
