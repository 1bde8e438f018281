"""Draws a Problem for Graphviz. Nodes are named by index, so users' names appear only in labels."""

from collections.abc import Iterator

from shadowfill.ir.problem import Edge, Problem, Schedule

_LONGEST_LINE = 200
# In a label Graphviz expands both backslash escapes and HTML entities.
_ESCAPES = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})


def write_dot(problem: Problem, schedule: Schedule | None = None) -> str:
    """Edges between iterations are dashed, and those that carry no data are grey."""
    lines = ['node [shape=box, fontname="monospace"]', 'edge [fontname="monospace", fontsize=10]']
    if schedule:
        lines.append(f"label={_label(f'II {schedule.ii}')}")
    lines += _nodes(problem, schedule)
    lines += (_arrow(problem, edge) for edge in problem.edges)
    lines += _waits(problem)
    for first, second in (merge.parts for merge in problem.merges):
        lines.append(f'op{first} -> op{second} [label="merge", dir=none, style=dotted, constraint=false]')
    return "digraph loop {\n" + "".join(f"  {line};\n" for line in lines) + "}\n"


def _label(*lines: str) -> str:
    shown = ("".join(c if c.isprintable() else " " for c in line[:_LONGEST_LINE]) for line in lines if line)
    return '"' + "\\n".join(line.translate(_ESCAPES) for line in shown) + '"'


def _nodes(problem: Problem, schedule: Schedule | None) -> Iterator[str]:
    for index, op in enumerate(problem.ops):
        when = (
            f"cycle {schedule.times[index]}, stage {schedule.times[index] // schedule.ii}" if schedule else ""
        )
        yield f"op{index} [label={_label(op.name, when)}{'' if op.uses else ', style=rounded'}]"


def _arrow(problem: Problem, edge: Edge) -> str:
    what = problem.values[edge.value].name if edge.value is not None else edge.kind
    figures = f"latency {edge.latency}" + (f", distance {edge.distance}" if edge.distance else "")
    colour = "" if edge.kind == "data" else ", color=grey50"
    return (
        f"op{edge.source} -> op{edge.target} [label={_label(what, figures)}{colour}{_style(edge.distance)}]"
    )


def _waits(problem: Problem) -> Iterator[str]:
    for index, wait in enumerate(problem.waits):
        yield f"wait{index} [label={_label(f'wait {wait.counter}')}, shape=ellipse]"
        if wait.source is not None:
            yield f"op{wait.source} -> wait{index}"
        yield from (
            f"wait{index} -> op{need.op} [color=grey50{_style(need.distance)}]" for need in wait.needs
        )


def _style(distance: int) -> str:
    return ", style=dashed, constraint=false" if distance else ""
