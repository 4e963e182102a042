"""Write kept steps back as statements, in the student's own text and on the same lines."""

import ast
from collections.abc import Collection, Iterator, Sequence
from itertools import groupby

from lassocheck.checks.loading.program import Statement
from lassocheck.checks.loading.steps import Step


def render(
    kept: set[Step], everything: Sequence[Step] = (), experiments: Collection[Step] = ()
) -> tuple[Statement, ...]:
    """What `everything` holds beyond the kept steps is added as brief statements."""
    whole = {step for step in everything if not (step.passage.fault or step.passage.tentative)}
    tried = {step.top for step in experiments}
    tops = [(step, False) for step in kept if not step.parent]
    tops += [(step, True) for step in {step.top for step in whole - kept}]
    # Star imports go first, so that they cannot replace anything of the student's.
    tops.sort(key=lambda top: (top[1] or top[0].binds != ("*",), top[0].position, top[1]))
    return tuple(
        Statement(_code(step, whole), step.place, step.line, brief=True)
        if brief
        else Statement(
            _code(step, kept),
            step.place,
            step.line,
            tuple(_binds(step, kept)),
            experiment=step in tried,
        )
        for step, brief in tops
    )


def _binds(step: Step, kept: set[Step]) -> dict[str, None]:
    names = dict.fromkeys(name for name in step.binds if name != "*")
    for child in filter(kept.__contains__, step.children):
        names |= _binds(child, kept)
    return names


def _code(step: Step, kept: set[Step]) -> str:
    if step.alias:
        return _import(step)
    passage = step.passage
    at, end = passage.span(step.node)
    pieces: list[str] = []
    for node, replacement in _edits(step, kept):
        start, after = passage.span(node)
        pieces += passage.text(at, start), replacement
        at = after
    return "".join(pieces) + passage.text(at, end)


def _edits(block: Step, kept: set[Step]) -> Iterator[tuple[ast.stmt, str]]:
    """What stands in for each skipped statement of a block: an empty tuple of the same height."""
    for node, group in groupby(block.children, key=lambda step: step.node):
        staying = [step for step in group if step in kept]
        (row, column), (last_row, _) = block.passage.span(node)
        filler = "(" + "\n" * (last_row - row) + ")"
        if not staying:
            is_elif = isinstance(node, ast.If) and block.passage.lines[row - 1].startswith(
                b"elif", column
            )
            yield node, f"else: {filler}" if is_elif else filler
        elif staying[0].alias:
            yield node, "; ".join([*map(_import, staying), filler])
        else:
            yield from _edits(staying[0], kept)


def _import(step: Step) -> str:
    """One name's import. A relative import loses its dots, as siblings have no package."""
    assert step.alias
    module = getattr(step.node, "module", None)
    return (f"from {module} " if module else "") + f"import {ast.unparse(step.alias)}"
