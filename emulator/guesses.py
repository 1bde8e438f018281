"""Runs one wave of a kernel whose launch is not known, on seeded noise."""

from dataclasses import dataclass
from functools import cache
from random import Random
from zlib import crc32

import numpy as np

from shadowfill.emulator.accesses import SWIZZLED
from shadowfill.emulator.dispatch import private_memory
from shadowfill.emulator.executable import Executable
from shadowfill.emulator.formats import noise
from shadowfill.emulator.memory import LdsUsers, NoiseMemory
from shadowfill.emulator.record import RunRecord
from shadowfill.emulator.wavefront import EXEC, LANE, VGPRS, Wavefront, WaveSetting

_SNIPPET_SCRATCH = 4096


@dataclass(frozen=True)
class Guess:
    """SGPRs and scalar loads give numbers up to `largest`, which keeps loops short.

    s[0:1] is zero. The word there is `trips`, if that is given. If it `is_wild`, a third of the numbers
    are of any size, and each f32 result is scrambled: that shows what only rare values would.
    """

    seed: int
    largest: int
    trips: int | None = None
    is_wild: bool = False

    def run(self, kernel: Executable, most_steps: int) -> RunRecord:
        """Other waves write LDS between any two barriers, and global memory once this wave has."""
        record, memory, lds = (
            RunRecord(is_strict=False),
            NoiseMemory(2 * self.seed),
            NoiseMemory(2 * self.seed + 1),
        )
        setting = WaveSetting(
            record,
            memory,
            self._constant,
            lds,
            LdsUsers(len(lds.data)),
            "scrambled" if self.is_wild else "tamed",
        )
        vgprs = noise(self.seed, VGPRS * 256).view(np.uint32).reshape(VGPRS, 64)
        accum_offset = kernel.descriptor.get("accum_offset", VGPRS // 2)
        agprs = np.roll(vgprs, accum_offset + 1, axis=0)  # so that a0 starts the same wherever it lies
        vgprs[accum_offset:] = agprs[accum_offset:]
        vgprs[0] = LANE + 64 * (self.seed % max((kernel.function.workgroup_size or 0) // 64, 1))
        wave = Wavefront(setting, None, 0, vgprs, private_memory(kernel, _SNIPPET_SCRATCH))
        wave.sgprs[2:EXEC] = (_number(self, -index) for index in range(2, EXEC))
        if kernel.descriptor.get("user_sgpr_private_segment_buffer"):
            wave.set_scalar(2, 2, SWIZZLED << 32)
        with np.errstate(all="ignore"):
            for _ in kernel.run(wave, 0, most_steps):
                record.contents += [memory.digest(), lds.digest()]
                lds.disturb()
                if memory.is_written:
                    memory.disturb()
                setting.lds_users.clear()
                wave.pass_barrier()
        record.contents += [memory.digest(), lds.digest()]
        if record.path[-1].mnemonic != "s_endpgm":  # after a bare snippet every register is live
            record.contents += [crc32(vgprs.tobytes()), hash((*wave.sgprs, wave.scc))]
        return record

    def _constant(self, address: int) -> int:
        return self.trips if self.trips and not address else _number(self, address)


@cache
def _number(guess: Guess, name: int) -> int:
    chance, largest = Random(f"{guess.seed} {name}"), guess.largest
    if guess.is_wild and not chance.randrange(3):
        return chance.getrandbits(32)
    return chance.choice((chance.randint(0, 3), chance.randint(largest // 2, largest)))
