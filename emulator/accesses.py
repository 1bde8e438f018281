"""Loads, stores and atomics of all address spaces, and the copies from global memory to LDS."""

import re
from collections.abc import Callable, Hashable
from dataclasses import dataclass
from zlib import crc32

import numpy as np

from shadowfill.emulator.arithmetic import formula_of
from shadowfill.emulator.formats import Array, decoded
from shadowfill.emulator.memory import AddressSpace
from shadowfill.emulator.operands import OperandList, RegisterSpan
from shadowfill.emulator.record import KernelFault, NotEmulated
from shadowfill.emulator.scalar import signed
from shadowfill.emulator.wavefront import LANE, M0, Action, InFlight, Wavefront

SWIZZLED = 1 << 23  # ADD_TID_ENABLE, in the last word of the buffer descriptor of scratch

_CACHE_POLICY = ("glc", "slc", "scc", "sc0", "sc1", "nt")
_VECTOR = re.compile(r"(global|flat|scratch|buffer)_(load_lds|load|store|atomic)_(\w+)")
_LDS = re.compile(r"ds_(read|write)(2|2st64)?_([biu])(\d+)(_d16_hi|_tr_b16)?")
_LDS_ATOMIC = re.compile(r"ds_(add|sub|min|max|and|or|xor)(_rtn)?_([fiub]32)")
# The size and number of a lane's items, and how an item widens to a word.
_WIDTHS = {
    **{f"dword{f'x{n}' * (n > 1)}": (4, n, "b32") for n in (1, 2, 3, 4)},
    **dict.fromkeys(("byte", "ubyte", "byte_d16_hi"), (1, 1, "u08")),
    **dict.fromkeys(("short", "ushort", "short_d16_hi"), (2, 1, "u16")),
    "sbyte": (1, 1, "i08"),
    "sshort": (2, 1, "i16"),
}
_ATOMICS = {
    **{name: f"{name}_u32" for name in ("add", "sub")},
    **{name: f"{name}_b32" for name in ("and", "or", "xor")},
    **{f"{sign}{end}": f"{end}_{kind}32" for sign, kind in ("si", "uu") for end in ("min", "max")},
    "add_f32": "add_f32",
}


@dataclass(frozen=True)
class _Reach:
    """The items that an access touches: a row for each register, a column for each lane.

    `manner` is the rest of a buffer descriptor, which the emulator does not heed in full.
    """

    wave: Wavefront
    space: AddressSpace
    addresses: Array
    is_valid: Array
    size: int
    manner: Hashable = None

    @property
    def places(self) -> Array:
        """The bytes, in LDS."""
        firsts = self.wave.setting.lds.places(self.addresses[self.is_valid], self.size)
        return (firsts[:, None] + np.arange(self.size)).ravel()

    def name(self) -> Hashable:
        """None if no one else can tell that it took place."""
        if self.space is self.wave.scratch or not self.is_valid.any():
            return None
        where = crc32(np.where(self.is_valid, self.addresses, -1).tobytes())
        return self.wave.name, self.space is self.wave.setting.lds, self.size, self.manner, where

    def load(self) -> tuple[Hashable, Array]:
        values = np.zeros(self.addresses.shape, np.int64)
        values[self.is_valid] = self.space.load(self.addresses[self.is_valid], self.size)
        if name := self.name():
            self.wave.setting.record.loads[name] += 1
        return name, values

    def store(self, values: Array) -> Hashable:
        items = values[self.is_valid].astype(f"u{self.size}")
        self.space.store(self.addresses[self.is_valid], self.size, items)
        if name := self.name():
            self.wave.setting.record.stores[name, crc32(items.tobytes()), self.wave.barriers] += 1
        return name

    def update(self, operation: str, operands: Array) -> tuple[Hashable, Array]:
        """An atomic, one lane after another. Gives the old values."""
        wave, kind, formula = self.wave, operation[-3:], formula_of(operation, 3)[1]
        olds = np.zeros(self.addresses.shape, np.int64)
        for lane in np.flatnonzero(self.is_valid):
            olds[:, lane] = self.space.load(self.addresses[:, lane], 4)
            new = formula(wave.values(kind, olds[:, lane]), wave.values(kind, operands[:, lane]))
            self.space.store(self.addresses[:, lane], 4, wave.bits(kind, new))
        if name := self.name():
            wave.setting.record.stores[name, crc32(operands[self.is_valid].tobytes()), wave.barriers] += 1
        return name, olds


_Locator = Callable[[Wavefront], _Reach]


def scalar_load(opcode: str, operands: OperandList) -> Action:
    if not opcode.startswith("s_load_dword"):
        raise NotEmulated("this opcode")
    result, base, extra = operands.span(0), operands.scalar(1), operands.number("offset")
    offset = operands.scalar(2) if len(operands) > 2 else lambda wave: 0
    operands.number("glc")

    def action(wave: Wavefront) -> None:
        address = base(wave) + signed(offset(wave), 32) + extra & ~3
        for word in range(result.count):
            wave.set_scalar(result.first + word, 1, wave.setting.constants(address + 4 * word))
        name = wave.name, "scalar", address, result.count
        wave.setting.record.loads[name] += 1
        wave.start(InFlight("scalar", name, result.mask))

    return action


def vector_access(opcode: str, operands: OperandList) -> tuple[Action, RegisterSpan | None]:
    """Also gives the registers that it only loads."""
    match = _VECTOR.fullmatch(opcode)
    if not match or match[3] not in (_ATOMICS if match[2] == "atomic" else _WIDTHS):
        raise NotEmulated("this opcode")
    family, verb, detail = match.groups()
    policy = {name for name in _CACHE_POLICY if operands.number(name)}
    size, count, kind = _WIDTHS.get(detail, (4, 1, "b32"))
    if verb == "load_lds" or operands.number("lds"):
        offset = operands.number("offset")
        return _copy(_locator(family, operands, [0, 1, 2], offset, size, count), offset, count), None
    has_result = verb == "load" or (verb == "atomic" and not policy.isdisjoint(("glc", "sc0")))
    if verb == "load" and "d16" in detail:
        raise NotEmulated("this opcode")
    data = 0 if verb == "load" or family == "buffer" else 1 + has_result
    others = [index for index in range(has_result, len(operands)) if index != data]
    locate = _locator(family, operands, others, operands.number("offset"), size, count)
    source, result = operands.span(data), operands.span(0) if has_result else None

    def action(wave: Wavefront) -> None:
        reach = locate(wave)
        if verb == "load":
            name, values = reach.load()
        elif verb == "store":
            name = reach.store(wave.vgprs[source.rows] >> 16 * ("hi" in detail))
        else:
            name, values = reach.update(_ATOMICS[detail], wave.vgprs[source.rows].astype(np.int64))
        if result:
            wave.set_vector(result.rows, decoded(kind, values))
        loading = result.mask if result else 0
        wave.start(InFlight("flat" if family == "flat" else "vector", name, loading, verb != "load"))

    return action, source if verb == "load" and family != "flat" else None


def _locator(
    family: str, operands: OperandList, at: list[int], offset: int, size: int, count: int
) -> _Locator:
    """`at` are the operands that make the address. A flat address is taken to be global."""
    steps, everywhere = offset + 4 * np.arange(count)[:, None], np.ones((count, 1), bool)
    if family == "buffer":
        return _buffer_locator(operands, at, steps, size)
    span = operands.spans[at[0]]
    lanes = operands.lanes(at[0], "b64" if span and span.count == 2 else "b32")
    base = operands.scalar(at[1]) if family != "flat" else lambda wave: 0

    def locate(wave: Wavefront) -> _Reach:
        addresses, is_valid = lanes(wave) + signed(base(wave), 64) + steps, everywhere & wave.active
        if family == "scratch":
            return _private(wave, addresses, is_valid, size)
        return _Reach(wave, wave.setting.memory, addresses, is_valid, size)

    return locate


def _buffer_locator(operands: OperandList, at: list[int], steps: Array, size: int) -> _Locator:
    """Past the descriptor's size, a load gives zeros and a store does nothing."""
    lanes, first, base = operands.lanes(at[0]), operands.span(at[1]).first, operands.scalar(at[2])
    operands.number("offen")

    def locate(wave: Wavefront) -> _Reach:
        low, high, limit, flags = wave.sgprs[first : first + 4]
        offsets = lanes(wave) + steps & 0xFFFFFFFF
        if flags == SWIZZLED or (flags & SWIZZLED and not wave.setting.is_guessed):
            return _private(wave, offsets + base(wave) // 64, (offsets >= 0) & wave.active, size)
        is_valid = (offsets + base(wave) + size <= limit) & wave.active
        addresses = offsets + base(wave) + (low | high % 65536 << 32)
        return _Reach(wave, wave.setting.memory, addresses, is_valid, size, (high >> 16, limit, flags))

    return locate


def _private(wave: Wavefront, offsets: Array, is_valid: Array, size: int) -> _Reach:
    each = len(wave.scratch.data) // 64
    if is_valid.any() and not 0 <= offsets[is_valid].min() <= offsets[is_valid].max() <= each - size:
        raise KernelFault(f"reaches past the {each} bytes of scratch that the descriptor gives a lane")
    return _Reach(wave, wave.scratch, offsets + each * LANE, is_valid, size)


def _copy(locate: _Locator, offset: int, count: int) -> Action:
    """The lanes lie side by side from M0, with 4 or 16 bytes each."""
    steps = offset + 4 * np.arange(count)[:, None] + LANE * (4 if count == 1 else 16)

    def action(wave: Wavefront) -> None:
        _, values = locate(wave).load()
        reach = _Reach(
            wave, wave.setting.lds, steps + wave.sgprs[M0] % (1 << 18), (steps >= 0) & wave.active, 4
        )
        name, places = _write_lds(reach, values, wave.copy_bit)
        wave.start(InFlight("copy", name, 0, True, places))

    return action


def _write_lds(reach: _Reach, values: Array, user: int) -> tuple[Hashable, Array]:
    setting, places = reach.wave.setting, reach.places
    old = setting.lds.data[places]
    name = reach.store(values)
    if setting.lds_users.is_used_by_others(places[old != setting.lds.data[places]], reach.wave.bit | user):
        setting.record.note_hazard("writes LDS that another wave, or a copy in flight, may still use", name)
    setting.lds_users.note(places, user, writes=True)
    return name, places


def lds_access(opcode: str, operands: OperandList) -> Action:
    if opcode in ("ds_bpermute_b32", "ds_permute_b32"):
        return _permute(opcode, operands)
    if match := _LDS_ATOMIC.fullmatch(opcode):
        return _lds_atomic(f"{match[1]}_{match[3]}", bool(match[2]), operands)
    match = _LDS.fullmatch(opcode)
    if not match or (match[1], match[5]) == ("read", "_d16_hi"):
        raise NotEmulated("this opcode")
    verb, pair, letter, bits, variant = match.groups()
    size, count = min(int(bits) // 8, 4), max(int(bits) // 32, 1)
    unit = int(bits) // 8 * (64 if pair == "2st64" else 1)
    starts = [unit * operands.number(f"offset{n}") for n in (0, 1)] if pair else [operands.number("offset")]
    locate = _lds_locator(operands, int(verb == "read"), starts, size, count)
    if verb == "write":
        spans = [operands.span(index) for index in range(1, len(operands))]
        rows = [row for span in spans for row in range(span.first, span.first + span.count)]

        def write(wave: Wavefront) -> None:
            name, places = _write_lds(locate(wave), wave.vgprs[rows] >> 16 * bool(variant), wave.bit)
            wave.start(InFlight("lds", name, 0, True, places))

        return write
    result = operands.span(0)

    def read(wave: Wavefront) -> None:
        reach, setting = locate(wave), wave.setting
        (name, values), places = reach.load(), reach.places
        if setting.lds_users.is_read_too_soon(places, wave.bit):
            setting.record.note_hazard(
                "reads LDS that another wave, or a copy in flight, may yet write", name
            )
        setting.lds_users.note(places, wave.bit, writes=False)
        wave.set_vector(
            result.rows, _transposed(values) if variant else decoded(f"{letter}{8 * size:02}", values)
        )
        wave.start(InFlight("lds", name, result.mask, False, places))

    return read


def _lds_locator(operands: OperandList, index: int, starts: list[int], size: int, count: int) -> _Locator:
    lanes = operands.lanes(index)
    steps = np.array([[start + 4 * word] for start in starts for word in range(count)])
    return lambda wave: _Reach(
        wave, wave.setting.lds, lanes(wave) + steps & 0xFFFFFFFF, (steps >= 0) & wave.active, size
    )


def _transposed(words: Array) -> Array:
    """Sixteen lanes have read four rows of sixteen halves. Each gets a column."""
    halves = words.T.astype(np.uint32, order="C").view(np.uint16).reshape(4, 4, 16)
    return np.asarray(np.ascontiguousarray(halves.transpose(0, 2, 1)).view(np.uint32).reshape(64, 2).T)


def _lds_atomic(operation: str, has_result: bool, operands: OperandList) -> Action:
    locate = _lds_locator(operands, int(has_result), [operands.number("offset")], 4, 1)
    source, result = operands.lanes(1 + has_result), operands.span(0)

    def action(wave: Wavefront) -> None:
        name, olds = locate(wave).update(operation, source(wave)[None])
        if has_result:
            wave.set_vector(result.rows, olds)
        wave.start(InFlight("lds", name, result.mask * has_result, True))

    return action


def _permute(opcode: str, operands: OperandList) -> Action:
    result, offset = operands.span(0), operands.number("offset")
    addresses, data = operands.lanes(1), operands.lanes(2)

    def action(wave: Wavefront) -> None:
        others, values = (addresses(wave) + offset) // 4 % 64, data(wave) * wave.active
        pushed = np.zeros_like(values)
        pushed[others[wave.active]] = values[wave.active]
        wave.set_vector(result.first, values[others] if "bpermute" in opcode else pushed)
        wave.start(InFlight("lds", None, result.mask))

    return action
