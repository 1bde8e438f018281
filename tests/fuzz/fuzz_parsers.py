"""Fuzzes one of the project's parsers: any text must be read, or refused with an InputError.

    pip install -e '.[fuzz]'
    python tests/fuzz/fuzz_parsers.py assembly -max_total_time=60

Further flags are libFuzzer's. An input that fails is saved in the current folder; to run it again,
name it in place of the flags.
"""

import contextlib
import random
import sys
import tempfile
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["shadowfill"]):
    from shadowfill.ir.amdgpu.reader import read_program
    from shadowfill.ir.amdgpu.syntax import parse_instruction
    from shadowfill.ir.errors import InputError
    from shadowfill.ir.graph import read_graph
    from shadowfill.ir.loops import innermost_loops
    from shadowfill.ir.mir.reader import read_mir
    from shadowfill.targets.amdgpu.chip import CHIPS, read_chip
    from shadowfill.targets.amdgpu.decode import decode, nop_slots, waits_for
    from shadowfill.targets.amdgpu.encoding import encoding_faults
    from shadowfill.targets.amdgpu.packed import halves
    from shadowfill.targets.amdgpu.spelling import with_registers

ROOT = Path(__file__).parents[2]
SEEDS = {
    "assembly": "tests/fuzz/seeds/*.s",
    "instruction": "tests/fuzz/seeds/*.s",
    "graph": "benchmarks/graphs/graph1[02].json",
    "mir": "tests/audit/data/*.mir",
    "target": "tests/fuzz/seeds/*.toml",
}


def examine(instruction):
    for isa in CHIPS:
        effects = decode(instruction, isa)
        waits_for(effects), nop_slots(effects), halves(effects)
        if not encoding_faults(effects, isa) and effects.fields and instruction.line == 0:
            same = with_registers(instruction, {})
            assert (same.operands, same.modifiers) == (instruction.operands, instruction.modifiers)


def assembly(text):
    program = read_program(text, mcpu="gfx942")
    assert program.text == text
    for function in program.functions:
        innermost_loops(function)
        for instruction in function.instructions():
            examine(instruction)


def target(text):
    with tempfile.NamedTemporaryFile(suffix=".toml") as file:
        Path(file.name).write_bytes(text.encode())
        read_chip("gfx942", Path(file.name))


PARSERS = {
    "assembly": assembly,
    "instruction": lambda text: examine(parse_instruction(text.strip())),
    "graph": lambda text: read_graph(text, "graph.json"),
    "mir": read_mir,
    "target": target,
}


def main(name, *flags):
    seeds = [path.read_bytes() for path in sorted(ROOT.glob(SEEDS[name]))]
    if name == "instruction":
        seeds = [line for seed in seeds for line in seed.splitlines()]
    words = sorted({word for seed in seeds for word in seed.split()})

    def mutate(data, max_size, seed):
        """Swapping whole words gets past the syntax far more often than changing bytes does."""
        rng, parts = random.Random(seed), data.split(b" ")
        if rng.random() < 0.5:
            return atheris.Mutate(data, max_size)
        place = rng.randrange(len(parts))
        parts[place : place + rng.randrange(2)] = rng.sample(words, rng.randrange(2))
        return b" ".join(parts)[:max_size]

    def run_one(data):
        with contextlib.suppress(InputError):
            PARSERS[name](data.decode(errors="replace"))

    with tempfile.TemporaryDirectory() as corpus:
        for number, seed in enumerate(seeds):
            Path(corpus, str(number)).write_bytes(seed)
        inputs = [corpus] if all(flag.startswith("-") for flag in flags) else []
        atheris.Setup([sys.argv[0], "-timeout=10", *flags, *inputs], run_one, custom_mutator=mutate)
        atheris.Fuzz()


if __name__ == "__main__":
    if len(sys.argv) < 2 or sys.argv[1] not in PARSERS:
        sys.exit(f"usage: {sys.argv[0]} {'|'.join(PARSERS)} [libFuzzer flags]")
    main(*sys.argv[1:])
