"""Mark source code in this process, for tests of the judging itself."""

from functools import cache

from lassocheck.checks.assignment.reading import read_assignment
from lassocheck.checks.banks.finding import bank_for
from lassocheck.checks.loading.load import load
from lassocheck.checks.marking.marker import Marker
from lassocheck.checks.running.local import LocalRunner
from lassocheck.checks.running.shortening import shortenable
from lassocheck.reference.catalogue import Variant, mistakes, panel

SOLUTION = Variant("solution").source
NAMES = read_assignment("default").names
CATALOGUE = {variant.name: variant for variant in (*panel(), *mistakes())}


def edited(*edits, code=""):
    return Variant("edited", edits=list(edits), code=code).source


def namespace_of(source):
    namespace = {}
    try:
        exec(compile(shortenable(source), "<string>", "exec"), namespace)
    except SyntaxError:
        for statement in load({"solver.py": source.encode()}, NAMES).statements:
            exec(statement.code, namespace)
    return namespace


def marker_for(assignment):
    return Marker(assignment, bank_for(assignment, "default", "hidden"))


@cache
def default_marker():
    return marker_for(read_assignment("default"))


def report_on(source, marker=None):
    marker = marker or default_marker()
    program = load({"solver.py": source.encode()}, marker.assignment.names)
    return marker.report(LocalRunner(namespace_of(source)), program)


@cache
def catalogued(name):
    return report_on(CATALOGUE[name].source)


def scores(report):
    return {part.function: part.score for part in report.parts}


def missed(report):
    return {v.claim for part in report.parts for v in part.verdicts if v.status != "passed"}


def causes(report):
    return [(diagnosis.function, diagnosis.id) for diagnosis in report.diagnoses]


def first_example(report):
    return report.example_of(report.diagnoses[0])
