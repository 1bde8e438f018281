"""Runs the kernels of `random_loops` on a wave of three lanes. It shares no code with shadowfill.

Integer ops are exact. A float op is a hash of its operands, which tells apart all that is not the same
computation. A load takes as long as the waits allow, and touching its result before then is a fault.
"""

import re
from collections import Counter
from dataclasses import dataclass
from functools import cache
from zlib import crc32

LANES = range(3)
_ALL, _WORD, _SIGN = (1 << len(LANES)) - 1, (1 << 32) - 1, 1 << 31
_MOST_STEPS = 20_000
_INTEGER = {
    "mov": lambda a: a,
    "movk": lambda a: a,
    "accvgpr_read": lambda a: a,
    "accvgpr_write": lambda a: a,
    "add": lambda a, b: a + b,
    "addc": lambda a, b, carry: a + b + carry,
    "sub": lambda a, b: a - b,
    "mul": lambda a, b: a * b,
    "xor": lambda a, b: a ^ b,
    "lshlrev": lambda a, b: b << (a & 31),
    "cndmask": lambda a, b, flag: b if flag else a,
    "cmp_lt": lambda a, b: a < b,
    "cmp_ne": lambda a, b: a != b,
    "cmp_lg": lambda a, b: a != b,
    "cmp_eq": lambda a, b: a == b,
    "bitcmp1": lambda a, b: a >> (b & 31) & 1,
}


class Fault(Exception):
    """The code does what no correct kernel may."""


@dataclass(frozen=True)
class Behaviour:
    """What other waves and the host can see. `barriers` has the memory at each."""

    memory: dict
    loads: Counter
    barriers: list


def _hash(*parts):
    return crc32(repr(parts).encode()) * 0x9E3779B1 >> 13 & _WORD


def _float(name, values):
    """Only the first two operands commute."""
    return _hash(name, sorted(values[:2]), values[2:])


@cache
def _registers(operand):
    if operand in ("vcc", "exec"):
        return (operand, f"{operand}_hi")
    match = re.fullmatch(r"([vas])\[?(\d+)(?::(\d+)\])?", operand)
    return match and [f"{match[1]}{n}" for n in range(int(match[2]), int(match[3] or match[2]) + 1)]


@cache
def _parsed(text):
    code, labels = [], {}
    for line in text.splitlines():
        line = line.partition(";")[0].strip()
        if line.endswith(":"):
            labels[line[:-1]] = len(code)
        elif line and not line.startswith("."):
            modifiers = dict(re.findall(r" (\w\w+):(\S+)", line))
            opcode, *operands = re.sub(r" \w\w+:\S+", "", line).replace(",", " ").split()
            code.append((re.sub("_e(32|64)$", "", opcode), operands, modifiers, line))
    stated = {name: int(value) for name, value in re.findall(r"\.amdhsa_(\w+) (\d+)", text)}
    total, offset = -(-stated["next_free_vgpr"] // 8) * 8, stated["accum_offset"]
    return code, labels, {"v": min(offset, total), "a": total - offset, "s": stated["next_free_sgpr"]}


def run(text, trips):
    return _ran(text, trips)[0]


def unrolled(text, trips):
    """The kernel as the one block that so many trips run. A branch leaves its wait state behind."""
    path = ("s_nop 0" if "branch" in line else line for line in _ran(text, trips)[1])
    head, tail = text[: text.index(":\n") + 2], text[text.index("\t.rodata") :]
    return head + "".join(f"\t{line}\n" for line in path) + tail


def _ran(text, trips):
    code, labels, sizes = _parsed(text)
    wave, at, path = _Wave(sizes, trips), 0, []
    for _ in range(_MOST_STEPS):
        opcode, operands, modifiers, line = code[at]
        path.append(line)
        at += 1
        if opcode == "s_endpgm":
            return Behaviour(wave.memory["global"], wave.loads, wave.barriers), path
        if "branch" not in opcode:
            wave.step(opcode, operands, modifiers)
        elif wave.takes(opcode):
            at = labels[operands[0]]
    raise Fault("it does not end")


class _Wave:
    def __init__(self, sizes, trips):
        self.sizes, self.trips = sizes, trips
        self.values = {("v0", lane): lane for lane in LANES} | {("s0", 0): 0, ("s1", 0): 0, ("exec", 0): _ALL}
        self.memory = {"global": {}, "lds": {}}
        self.pending = {"vmcnt": [], "lgkmcnt": []}  # each entry is a kind and the registers that it loads
        self.loads, self.barriers = Counter(), []
        self.scc = 0

    def _key(self, register, lane, may_overtake=()):
        if register[1].isdigit() and int(register[1:]) >= self.sizes[register[0]]:
            raise Fault(f"the descriptor gives no {register}")
        for counter, queue in self.pending.items():
            for _, registers in queue:
                if register in registers and counter not in may_overtake:
                    raise Fault(f"{register} is still being loaded")
        return register, lane if register[0] in "va" and register[1].isdigit() else 0

    def read(self, operand, lane=0, word=0):
        if registers := _registers(operand):
            key = self._key(registers[word], lane)
            return self.values[key] if key in self.values else _hash(key)
        if match := re.fullmatch(r"neg\((.*)\)|-([vs].*)", operand):
            return self.read(match[1] or match[2], lane, word) ^ _SIGN
        return _hash(operand) if "." in operand else int(operand, 0) >> 32 * word & _WORD

    def words(self, operand, lane):
        return [self.read(operand, lane, word) for word in range(len(_registers(operand) or "0"))]

    def write(self, operand, by_lane, may_overtake=()):
        for lane, words in by_lane.items():
            for register, word in zip(_registers(operand), words, strict=True):
                self.values[self._key(register, lane, may_overtake)] = word & _WORD

    @property
    def active(self):
        return [lane for lane in LANES if self.values["exec", 0] >> lane & 1]

    def takes(self, opcode):
        condition = opcode.removeprefix("s_cbranch_")
        vcc = condition.startswith("vcc") and self.read("vcc") & _ALL
        return {"s_branch": True, "scc1": self.scc, "scc0": not self.scc, "vccnz": vcc, "vccz": not vcc}[
            condition
        ]

    def step(self, opcode, operands, modifiers):
        if opcode == "s_waitcnt":
            self._wait(operands)
        elif opcode == "s_barrier":
            self._barrier()
        elif opcode == "s_load_dword":
            address = self._address(operands[1], 0) + int(operands[2], 0)
            self.write(operands[0], {0: [_hash(address) if address else self.trips]})
            self.pending["lgkmcnt"].append(("scalar", _registers(operands[0])))
        elif opcode.startswith(("ds_", "global_")):
            self._access(opcode, operands, int(modifiers.get("offset", 0)))
        elif opcode.startswith("v_"):
            self._vector(opcode, operands, modifiers)
        elif opcode not in ("s_nop", "s_setprio"):
            self._scalar(opcode, operands)

    def _wait(self, operands):
        for counter, count in re.findall(r"(vmcnt|lgkmcnt)\((\d+)\)", " ".join(operands)):
            queue = self.pending[counter]
            if count == "0" or all(kind != "scalar" for kind, _ in queue):  # scalar loads return in any order
                del queue[: max(0, len(queue) - int(count))]

    def _barrier(self):
        """Other waves see both memories, and change all of LDS."""
        if any(kind == "lds" for kind, _ in self.pending["lgkmcnt"]):
            raise Fault("an LDS access is outstanding at a barrier")
        self.barriers.append({space: dict(words) for space, words in self.memory.items()})
        self.memory["lds"] = {}

    def _address(self, operand, lane):
        words = [] if operand == "off" else self.words(operand, lane)
        return sum(word << 32 * place for place, word in enumerate(words))

    def _access(self, opcode, operands, offset):
        space, counter = ("lds", "lgkmcnt") if opcode.startswith("ds_") else ("global", "vmcnt")
        is_load, memory = "read" in opcode or "load" in opcode, self.memory[space]
        data, bases = operands[not is_load], [operands[is_load], *operands[2:]]
        epoch, loaded = len(self.barriers) * (space == "lds"), {}
        for lane in self.active:
            start = offset + sum(self._address(base, lane) for base in bases)
            addresses = [start + 4 * word for word in range(len(_registers(data)))]
            if is_load:
                loaded[lane] = [memory.get(address, _hash(space, address, epoch)) for address in addresses]
                self.loads.update((space, address) for address in addresses)
            else:
                memory.update(zip(addresses, self.words(data, lane), strict=True))
        self.write(data, loaded, {counter} if space == "global" else ())  # vector memory returns in order
        self.pending[counter].append((space, _registers(data) if is_load else ()))

    def _scalar(self, opcode, operands):
        name = opcode[2:].rpartition("_")[0]
        if name == "and_saveexec":
            old, mask = self.read("exec"), self.read(operands[1])
            self.write(operands[0], {0: [old, 0]})
            self.values["exec", 0] = old & mask
            self.scc = int(old & mask != 0)
        elif opcode == "s_mov_b64":
            self.write(operands[0], {0: [self.read(operands[1]), 0]})
        elif name == "cselect":
            self.write(operands[0], {0: [self.read(operands[1 if self.scc else 2])]})
        elif "cmp" in name:
            self.scc = int(_INTEGER[name](*map(self.read, operands)))
        else:
            value = _INTEGER[name](*map(self.read, operands[1:]), *[self.scc] * (name == "addc"))
            self.write(operands[0], {0: [value]})
            carry = int(not 0 <= value <= _WORD)
            self.scc = {"add": carry, "addc": carry, "sub": carry, "xor": int(value != 0)}.get(name, self.scc)

    def _vector(self, opcode, operands, modifiers):
        result, *sources = operands
        if opcode.startswith("v_mfma"):
            factors = [self.words(source, lane) for source in sources[:2] for lane in LANES]
            places = range(len(_registers(result)))
            sums = {lane: [self.read(sources[2], lane, word) for word in places] for lane in LANES}
            self.write(
                result,
                {lane: [_hash(factors, lane, *one) for one in enumerate(sums[lane])] for lane in LANES},
            )
        elif opcode == "v_readfirstlane_b32":
            self.write(result, {0: [self.read(sources[0], min(self.active, default=0))]})
        elif opcode == "v_mov_b32_dpp":
            self.write(result, {lane: [self.read(sources[0], lane - 1)] for lane in self.active if lane})
        elif opcode.startswith("v_pk_"):
            halves = {
                lane: [self._half(sources, modifiers, lane, half) for half in (0, 1)] for lane in self.active
            }
            self.write(
                result, {lane: [_float(opcode[5:8], half) for half in halves[lane]] for lane in halves}
            )
        elif opcode.endswith("_f32"):
            name, sources = ("fma", [*sources, result]) if "fmac" in opcode else (opcode[2:5], sources)
            values = {lane: [self.read(source, lane) for source in sources] for lane in self.active}
            self.write(result, {lane: [_float(name, values[lane])] for lane in values})
        else:
            self._integer(opcode[2:].rpartition("_")[0], result, sources)

    def _half(self, sources, modifiers, lane, half):
        def bit(name, default, place):
            return int(modifiers[name][1 + 2 * place]) if name in modifiers else default

        selector, negation = (("op_sel", "neg_lo"), ("op_sel_hi", "neg_hi"))[half]
        return [
            self.read(source, lane, bit(selector, half, place)) ^ _SIGN * bit(negation, 0, place)
            for place, source in enumerate(sources)
        ]

    def _integer(self, name, result, sources):
        carry_out = sources.pop(0) if name.endswith("_co") else None
        flags = [self.read(sources.pop())] if name in ("addc_co", "cndmask") else []
        values = {
            lane: _INTEGER[name.removesuffix("_co")](
                *(self.read(source, lane) for source in sources), *(flag >> lane & 1 for flag in flags)
            )
            for lane in self.active
        }
        if name.startswith("cmp"):
            self.write(result, {0: [sum(value << lane for lane, value in values.items()), 0]})
            return
        self.write(result, {lane: [value] for lane, value in values.items()})
        if carry_out:
            self.write(carry_out, {0: [sum((value > _WORD) << lane for lane, value in values.items()), 0]})
