"""C compiled for a CPU, and run under qemu."""

from functools import cache
from pathlib import Path

from shadowfill.ir.mir.module import stated_cpu
from shadowfill.targets.cpu.catalog import load_table
from shadowfill.toolchain.llc import Llc
from shadowfill.toolchain.qemu import compile_c, harness

DATA = Path(__file__).parent / "cpu" / "data"
LOOPS = Path(__file__).parents[1] / "benchmarks" / "loops"
FAULTS = DATA / "faults.c"


@cache
def ir_of(source, cpu, *flags):
    return compile_c(source.read_text() if isinstance(source, Path) else source, load_table(cpu), *flags)


def saved(folder, text, name="k.ll"):
    (folder / name).write_text(text)
    return folder / name


@cache
def plain_assembly(ir):
    return Llc(("-O3", f"-mcpu={stated_cpu(ir)}", "-enable-pipeliner=false")).run(ir).stdout


@cache
def _reference(ir, cpu, function):
    driver = harness(ir, function, load_table(cpu))
    hashes = driver.run(plain_assembly(ir))
    assert len(hashes) == 41
    return driver, hashes


def wrong_trip_counts(assembly, ir, cpu, function="kernel"):
    """Of 0 to 40, those at which the assembly leaves other memory or another result than plain llc's."""
    driver, expected = _reference(ir, cpu, function)
    found = driver.run(assembly)
    return [trips for trips, pair in enumerate(zip(found, expected, strict=True)) if pair[0] != pair[1]]
