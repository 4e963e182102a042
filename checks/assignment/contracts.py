"""Join each of an assignment's functions to its kind."""

from lassocheck.checks.base.schema import Assignment
from lassocheck.checks.cases.contract import Contract
from lassocheck.checks.kinds import KINDS


def contracts(assignment: Assignment) -> list[Contract]:
    return [Contract(assignment, k, KINDS[assignment.kind_of(k)]) for k in assignment.functions]
