"""The global variables that a file has. Any other name that its code reads is a mistake."""

import ast
from pathlib import Path

from lassocheck.checks.inference.subjects import in_r
from lassocheck.checks.loading.nearby import read_files
from lassocheck.checks.loading.projects import Project, Sources


def bound_in(path: Path) -> set[str]:
    """Whether or not the statement that binds them can run here."""
    if in_r(path):
        return set()
    steps = Project(Sources(read_files(path), (), "", {}, shown=True), path.name).main.steps
    nodes = (node for step in steps for node in ast.walk(step.node))
    declared = {name for node in nodes if isinstance(node, ast.Global) for name in node.names}
    return declared.union(*(step.binds for step in steps))
