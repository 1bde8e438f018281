"""Random loops, each written plainly and software-pipelined, and a small machine that runs both.

Nothing here comes from the scheduler or the checker, so that each can be held against it.
"""

import random
import re
from dataclasses import dataclass

MASK = 0xFFFFFFFF
_BINARY = {
    "v_add_u32": lambda x, y: x + y,
    "v_sub_u32": lambda x, y: x - y,
    "v_xor_b32": lambda x, y: x ^ y,
    "v_mul_lo_u32": lambda x, y: x * y,
    "v_add_f32": None,
    "v_sub_f32": None,
    "v_mul_f32": None,
    "v_max_f32": None,
}


@dataclass(frozen=True)
class Op:
    """`inputs` are (op, iterations back); `form` has a place for the result and one for each input."""

    form: str
    inputs: tuple[tuple[int, int], ...]
    stage: int


def random_loop(seed, stages, *, floats=False):
    """Op 0 steps the address. The loop reads through s[0:1], and writes LDS."""
    chance = random.Random(seed)
    ops = [Op("v_add_u32 {}, 0x100, {}", ((0, 1),), 0)]
    opcodes = [name for name, meaning in _BINARY.items() if (meaning is None) == floats]
    size = chance.randint(5, 10)
    for index, stage in enumerate(
        sorted([0, stages - 1] + [chance.randrange(stages) for _ in range(size)]), 1
    ):
        if index == 1 or chance.random() < 0.2:
            form = f"global_load_dword {{}}, {{}}, s[0:1] offset:{4 * index}\ns_waitcnt vmcnt(0)"
            ops.append(Op(form, ((0, 0),), stage))
        else:
            other = chance.choice([(index, 1), (chance.randrange(1, index), chance.randrange(2))])
            ops.append(Op(f"{chance.choice(opcodes)} {{}}, {{}}, {{}}", ((index - 1, 0), other), stage))
    ops.append(
        Op("ds_write_b32 {1}, {2}\ns_waitcnt lgkmcnt(0)\ns_barrier", ((0, 0), (len(ops) - 1, 0)), stages - 1)
    )
    return ops


def _home(op):
    return f"v{op + 1}"


def _function(ops, loop):
    start = ["v_lshlrev_b32 v1, 2, v0"]
    start += [f"v_mov_b32 {_home(op)}, {['0', '1.0', 's5'][op % 3]}" for op in range(1, len(ops) - 1)]
    end = [f"ds_write_b32 v0, {_home(op)} offset:{4 * op}" for op in range(len(ops) - 1)]
    return "\n".join([*start, *loop, "done:", *end, "s_endpgm", ""])


_COUNT = ["s_add_i32 s4, s4, -1", "s_cmp_lg_u32 s4, 0"]


def plain(ops):
    """Each value has one register, and another for the previous iteration's."""
    body = [f"v_mov_b32 v{op + 20}, {_home(op)}" for op in range(len(ops) - 1)]
    for index, op in enumerate(ops):
        inputs = (f"v{source + 20}" if back else _home(source) for source, back in op.inputs)
        body.append(op.form.format(_home(index), *inputs))
    return _function(ops, ["loop:", *body, *_COUNT, "s_cbranch_scc1 loop"])


def pipelined(ops):
    """Values rotate through one register more than there are stages, and the kernel is unrolled as often."""
    stages = 1 + max(op.stage for op in ops)
    unroll = stages + 1

    def register(op, iteration):
        return f"v{40 + op * unroll + iteration % unroll}"

    def step(time, last):
        for stage in reversed(range(stages)):
            for index, op in enumerate(ops):
                if op.stage == stage and 0 <= time - stage <= last:
                    inputs = (register(source, time - stage - back) for source, back in op.inputs)
                    yield op.form.format(register(index, time - stage), *inputs)

    values = range(len(ops) - 1)
    code = [f"v_mov_b32 {register(op, -1)}, {_home(op)}" for op in values]
    times = range(stages - 1 + unroll)
    for time in times:
        code += ["loop:"] * (time == stages - 1) + [*step(time, time), *_COUNT, f"s_cbranch_scc0 exit{time}"]
    code.append("s_branch loop")
    for last in times:
        code += [
            f"exit{last}:",
            *(line for time in range(last + 1, last + stages) for line in step(time, last)),
        ]
        code += [f"v_mov_b32 {_home(op)}, {register(op, last)}" for op in values] + ["s_branch done"]
    return _function(ops, code)


def run(text, trips, seed):
    """What one lane of an integer loop writes, in order; None if it does not end."""
    chance = random.Random(seed)
    registers = {f"{file}{number}": chance.getrandbits(32) for file in "vs" for number in range(256)}
    registers |= {"s4": trips, "1.0": 0x3F800000, "scc": 0}
    lines, written, at = text.splitlines(), [], 0

    def value(word):
        return registers[word] if word in registers else int(word, 0)

    for _ in range(5000):
        opcode, *words = re.split(r"[\s,]+", lines[at].strip())
        at += 1
        if opcode == "s_endpgm":
            return written
        if opcode == "s_branch" or opcode == f"s_cbranch_scc{registers['scc']}":
            at = lines.index(f"{words[0]}:")
        elif opcode == "s_cmp_lg_u32":
            registers["scc"] = int(value(words[0]) != value(words[1]))
        elif opcode == "ds_write_b32":
            written.append((opcode, value(words[0]), value(words[1]), *words[2:]))
        elif opcode == "global_load_dword":
            address = value(words[1]) + int(words[3].removeprefix("offset:"))
            registers[words[0]] = random.Random(address).getrandbits(32)
        elif opcode == "v_mov_b32":
            registers[words[0]] = value(words[1])
        elif opcode in (*_BINARY, "s_add_i32", "v_lshlrev_b32"):
            meaning = {"s_add_i32": _BINARY["v_add_u32"], "v_lshlrev_b32": lambda x, y: y << x} | _BINARY
            registers[words[0]] = meaning[opcode](value(words[1]), value(words[2])) & MASK
    return None
