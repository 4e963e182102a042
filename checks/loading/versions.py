"""Find the later code that replaces or changes a needed name, and the readings without it."""

import ast
from collections.abc import Iterator

from lassocheck.checks.loading.slicing import Slice
from lassocheck.checks.loading.steps import ADAPTER, Step
from lassocheck.checks.loading.variables import is_data


def versions(reach: Slice) -> Iterator[tuple[str, str, list[Step]]]:
    """Each module and name that the student's code sets more than once, with those steps."""
    for (module, name), history in sorted(reach.histories.items()):
        steps = [step for step in history.steps if step.place != ADAPTER and not step.is_stub]
        is_one_import = all(step.alias for step in steps) and len({s.target for s in steps}) == 1
        if len(steps) > 1 and not is_one_import and module not in reach.project.submission.provided:
            yield module, name, steps


def earlier_states(reach: Slice) -> Iterator[tuple[str, frozenset[ast.stmt]]]:
    """A phrase and the statements to leave out: one name's later steps, or those of all names."""
    for (_, name), history in sorted(reach.histories.items()):
        for step in (step for step, _ in history.skipped if step.passage.tentative):
            if not step.passage.cell.source.lstrip().startswith("%%timeit"):  # which keeps nothing
                rest = frozenset(each.node for each in history.steps if each.place != ADAPTER)
                yield f"with {name} as defined at {step.where}", rest
    later: dict[str, list[tuple[str, Step]]] = {}  # by module
    starts = []
    for module, name, steps in versions(reach):
        later.setdefault(module, []).extend((name, step) for step in steps[1:])
        # Data is set anew for every experiment, and is worth trying only in case it is a setting.
        data = is_data(name, reach.project.historian(module).module)
        starts += [(module, name, step) for step in steps[1 : 2 if data else None]]
    offered = set()
    for module, name, start in sorted(starts, key=lambda each: -each[2].position):
        since = [(other, step) for other, step in later[module] if step.position >= start.position]
        for left_out in (since, [(other, step) for other, step in since if other == name]):
            if (nodes := frozenset(step.node for _, step in left_out)) not in offered:
                offered.add(nodes)
                names = ", ".join(sorted({other for other, _ in left_out}))
                yield f"with {names} as defined before {start.where}", nodes
