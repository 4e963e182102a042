"""Redraw the public banks that ship with the presets."""

from lassocheck.checks.assignment.reading import presets, read_assignment
from lassocheck.checks.banks.drawing import draw_bank
from lassocheck.checks.banks.finding import shipped_path
from lassocheck.checks.cases.case import Design

for preset in presets():
    design = Design.of(read_assignment(preset).convention)
    shipped_path(design).write_bytes(draw_bank(design, "public").encode())
