"""Which instruction of the input each instruction of a rewritten region was, for the report to link them."""

from collections import Counter
from collections.abc import Sequence

from shadowfill.targets.amdgpu.effects import Effects
from shadowfill.targets.amdgpu.emission.layout import Layout


def origins(before: Sequence[Effects], after: Sequence[Effects], layout: Layout | None) -> dict[int, int]:
    """By place in the code. Without a layout, only a text that occurs once can be traced."""
    counts = Counter(effects.instruction.text for effects in before)
    by_text = {effects.instruction.text: place for place, effects in enumerate(before)}
    work = {place: effects.instruction.text for place, effects in enumerate(after) if not effects.is_padding}
    copies = layout.copies if layout else ()
    steps = [step for steps in copies for step in steps if step.effects and not step.effects.is_padding]
    if len(steps) != len(work):
        return {place: by_text[text] for place, text in work.items() if counts[text] == 1}
    by_line = {effects.instruction.line: place for place, effects in enumerate(before)}
    lines = (step.origin.instruction.line if step.origin else 0 for step in steps)
    return {place: by_line[line] for place, line in zip(work, lines, strict=True) if line in by_line}
