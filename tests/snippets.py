"""Small pieces of AMDGPU assembly, and the suite's kernels, read for tests of the machine model."""

from functools import cache
from pathlib import Path

from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.loops import innermost_loops
from shadowfill.oracle.lint import lint
from shadowfill.targets.amdgpu.machine import load_machine

KERNELS = Path(__file__).parents[1] / "benchmarks" / "kernels"


def decoded(machine, *lines):
    (function,) = read_program("\n".join(lines)).functions
    return [machine.decode(instruction) for instruction in function.instructions()]


def findings(cpu, text):
    program = read_program(text)
    return [found for function in program.functions for found in lint(load_machine(cpu), program, function)]


def kernel_text(name):
    return (KERNELS / f"{name}.s").read_text()


@cache
def kernel_loop(name):
    """The machine, the function, and the code of its longest loop."""
    machine = load_machine(name.rpartition(".")[2])
    (function,) = read_program(kernel_text(name)).functions
    bodies = [
        [machine.decode(each) for block in loop.blocks for each in function.blocks[block].instructions]
        for loop in innermost_loops(function)
    ]
    return machine, function, max(bodies, key=len)


def as_functions(bodies):
    """One file in which the function `f<n>` runs the nth list of lines."""
    return "".join(
        f".type f{number},@function\nf{number}:\n" + "".join(f"{line}\n" for line in body) + "s_endpgm\n"
        for number, body in enumerate(bodies)
    )
