"""CPU tables and their variant classes, against llvm-mca."""

import random
import re

import pytest
from cpu_code import LOOPS, ir_of, saved, wrong_trip_counts
from snippets import decoded

import shadowfill
from shadowfill import InputError
from shadowfill.ir.mir.reader import read_mir
from shadowfill.ir.mir.syntax import parse_instruction
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.targets.amdgpu.mir_code import mir_effects
from shadowfill.targets.cpu.catalog import as_target_file, load_table
from shadowfill.targets.cpu.timing import class_name, class_of
from shadowfill.toolchain.cpu_assembly import read_assembly
from shadowfill.toolchain.programs import find, run
from shadowfill.toolchain.tables import generate_table

# Each pair differs only in what a predicate tests.
SHIFTS_AND_ROTATIONS = """
    add x0, x1, x2, lsl #4 | add x0, x1, x2, lsl #5
    subs w0, w1, w2, lsl #1 | subs w0, w1, w2, lsr #1
    extr w0, w1, w1, #3 | extr w0, w1, w2, #3
    extr x0, x1, x1, #3 | extr x0, x1, x2, #3"""
PAIRS = {
    "neoverse-n1": SHIFTS_AND_ROTATIONS,
    "neoverse-v2": SHIFTS_AND_ROTATIONS
    + """
    mov x0, x1 | orr x0, x2, x1
    mov w0, w1 | orr w0, w2, w1
    mov x0, #0 | mov x0, #1
    movi v0.2d, #0 | movi v0.2d, #0xff
    fmov s0, wzr | fmov s0, w1
    fmov d0, xzr | fmov d0, x1
    mul w0, w1, w2 | madd w0, w1, w2, w3
    mul x0, x1, x2 | madd x0, x1, x2, x3
    ands x0, x1, x2 | ands x0, x1, x2, lsl #1
    ldr q0, [x1, x2, lsl #4] | ldr q0, [x1, x2]
    str q0, [x1, x2, lsl #4] | str q0, [x1, x2]
    ands p0.b, p0/z, p1.b, p2.b | ands p0.b, p3/z, p1.b, p2.b
    and p0.b, p0/z, p1.b, p2.b | and p0.b, p3/z, p1.b, p2.b
    brkas p0.b, p0/z, p1.b | brkas p0.b, p3/z, p1.b
    brka p0.b, p0/m, p1.b | brka p0.b, p3/m, p1.b
    brka p0.b, p0/z, p1.b | brka p0.b, p3/z, p1.b
    brkpas p0.b, p0/z, p1.b, p2.b | brkpas p0.b, p3/z, p1.b, p2.b
    brkpa p0.b, p0/z, p1.b, p2.b | brkpa p0.b, p3/z, p1.b, p2.b
    brkns p2.b, p0/z, p1.b, p2.b | brkns p0.b, p0/z, p1.b, p0.b
    brkn p2.b, p0/z, p1.b, p2.b | brkn p0.b, p0/z, p1.b, p0.b
    cmpeq p0.s, p0/z, z1.s, z2.s | cmpeq p0.s, p3/z, z1.s, z2.s
    match p0.b, p0/z, z1.b, z2.b | match p0.b, p3/z, z1.b, z2.b
    rdffrs p0.b, p0/z | rdffrs p0.b, p3/z
    rdffr p0.b, p0/z | rdffr p0.b, p3/z""",
    "cortex-a57": """
    lsleq r0, r1, r3 | lsl r0, r1, r3
    addeq r0, r1, r2, lsl r3 | add r0, r1, r2, lsl r3
    lsls r0, r1, r3 | lsl r0, r1, r3
    sadd16eq r0, r1, r2 | sadd16 r0, r1, r2
    seleq r0, r1, r2 | sel r0, r1, r2
    vcmpeq.f32 s0, s1 | vcmp.f32 s0, s1
    ldr r0, [r1, r2, lsl #3] | ldr r0, [r1, r2, lsl #2]
    ldr r0, [r1, -r2] | ldr r0, [r1, r2]
    ldrh r0, [r1, -r2] | ldrh r0, [r1, #-2]
    ldm r0, {r0, r1} | ldm r0, {r1, r2}
    vldmia r0, {d0-d7} | vldmia r0, {d0-d1}""",
}
MCA_ROW = re.compile(r"^ (\d+) +(\d+) +[\d.]+ [ *U]+\d+ +(\S*?) +\w+ +(\S.*?)\s*$", re.M)


def by_mca(table, text):
    """Text, micro-ops, latency and resources of each instruction that llvm-mca can time."""
    target = [f"-mtriple={table.triple}", f"-mcpu={table.name}"]
    flags = ["-instruction-tables=full", "-resource-pressure=0", "-skip-unsupported-instructions=any"]
    rows = MCA_ROW.findall(run([find("llvm-mca"), *target, *flags], text).stdout)
    return [
        (line, int(ops), int(cycles), set(re.findall(r"[A-Za-z]\w+", held)))
        for ops, cycles, held, line in rows
    ]


def by_table(table, lines):
    code = (each for block in read_assembly("\n".join(lines), "k.s", table) for each in block.instructions)
    timings = (class_of(table, each) for each in code)
    return [
        (line, t.micro_ops, max((cycles for cycles, _ in t.writes), default=0), {use[0] for use in t.uses})
        for line, t in zip(lines, timings, strict=True)
    ]


@pytest.mark.parametrize("cpu", PAIRS)
def test_each_variant_is_llvm_mcas(cpu):
    table, text = load_table(cpu), PAIRS[cpu].replace("|", "\n")
    theirs = by_mca(table, text)
    assert by_table(table, [row[0] for row in theirs]) == theirs
    assert len(theirs) == 2 * PAIRS[cpu].count("|")
    assert [one for one, other in zip(theirs[::2], theirs[1::2], strict=True) if one[1:] == other[1:]] == []
    if table.family == "aarch64":
        tried = {each.opcode for block in read_assembly(text, "k.s", table) for each in block.instructions}
        assert [
            each.names for each in table.opcodes if each.variants and tried.isdisjoint(each.names.split())
        ] == []


@pytest.mark.parametrize(("cpu", "words"), [("cortex-a57", 8000), ("neoverse-n1", 4000), ("a64fx", 4000)])
def test_random_instructions_are_timed_as_by_llvm_mca(cpu, words):
    table, chance = load_table(cpu), random.Random(0)
    code = "\n".join(" ".join(map(hex, chance.randbytes(4))) for _ in range(words))
    text = run([find("llvm-mc"), "--disassemble", f"-triple={table.triple}", f"-mcpu={cpu}"], code).stdout
    theirs = by_mca(table, re.sub(r".*movprfx.*", "", text))
    assert len(theirs) > 1000
    assert by_table(table, [row[0] for row in theirs]) == theirs


@pytest.mark.parametrize(
    ("cpu", "assembly", "mir", "latency"),
    [
        ("cortex-a57", "lsl r0, r1, r3", "%0 = MOVsr %1, %3, 2, 14, $noreg, $noreg", 1),
        ("cortex-a57", "lsleq r0, r1, r3", "%0 = MOVsr %1, %3, 2, 0, $cpsr, $noreg", 2),
        ("neoverse-n1", "add x0, x1, x2, lsl #4", "%0 = ADDXrs %1, %2, 4", 1),
        ("neoverse-n1", "add x0, x1, x2, lsl #5", "%0 = ADDXrs %1, %2, 5", 2),
        ("neoverse-v2", "mov x0, x1", "%0 = ORRXrs $xzr, %1, 0", 0),
    ],
)
def test_one_predicate_serves_assembly_and_mir(tmp_path, cpu, assembly, mir, latency):
    (timing,) = shadowfill.analyze(saved(tmp_path, assembly, "k.s"), mcpu=cpu).loops[0].details["timing"]
    assert (timing["class"], timing["latency"]) == (
        class_name(load_table(cpu), parse_instruction(mir)),
        latency,
    )


def test_gfx950_takes_twice_the_passes_on_fp8_as_on_fp4_which_llvm_mca_misses():
    machine = load_machine("gfx950")
    lines = [
        "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:19], v[0:3]",
        "v_mfma_f32_16x16x128_f8f6f4 v[0:3], v[4:7], v[12:15], v[0:3] cbsz:4 blgp:4",
    ]

    def tuple_of(first, width):
        return "$" + "_".join(f"vgpr{first + each}" for each in range(width))

    mir = [
        f"{tuple_of(0, 4)} = V_MFMA_F32_16X16X128_F8F6F4_{kind}_{kind}_vgprcd_e64 {tuple_of(4, width)}, "
        f"{tuple_of(12, width)}, {tuple_of(0, 4)}, {code}, {code}, implicit $mode, implicit $exec"
        for kind, width, code in (("f8", 8, 0), ("f4", 4, 4))
    ]
    from_mir = [effects for line in mir for effects in mir_effects(parse_instruction(line), machine)]
    assert [machine.timing(each).passes for each in (*decoded(machine, *lines), *from_mir)] == [8, 4, 8, 4]

    report = run(
        [find("llvm-mca"), "-mtriple=amdgcn", "-mcpu=gfx950", "-instruction-tables"], "\n".join(lines)
    )
    fp8, fp4 = re.findall(r"^ \d+ +\d+ +(\d+)\.00 ", report.stdout, re.M)
    assert fp8 == fp4

    # The code generator does tell them apart: a result is read after passes + 4 wait states.
    body = "".join(f"    {line}\n    $vgpr40 = V_MOV_B32_e32 $vgpr0, implicit $exec\n" for line in mir)
    llc = [
        find("llc"),
        "-mtriple=amdgcn",
        "-mcpu=gfx950",
        "-run-pass=post-RA-hazard-rec",
        "-x=mir",
        "-o",
        "-",
    ]
    padded = read_mir(run(llc, f"name: f\nbody: |\n  bb.0:\n{body}").stdout).functions[0].instructions()
    waits = re.findall(r"S_NOP (\d+)\n\S+ = V_MOV", "\n".join(each.text for each in padded))
    assert [int(count) + 1 for count in waits] == [8 + 4, 4 + 4]


def test_analyze_times_a_loop_of_assembly_and_names_its_variants(tmp_path):
    text = "1:\n add x0, x1, x0, lsl #5\n add x2, x3, x2, lsl #4\n subs x4, x4, #1\n b.ne 1b\n"
    (loop,) = shadowfill.analyze(saved(tmp_path, text, "k.s"), mcpu="neoverse-n1").loops
    assert (loop.cycles, loop.details["rec_mii"]) == (2, 2)
    assert loop.notes == ("`add x2, x3, x2, lsl #4` takes a variant class: latency 1, micro-ops 1",)
    with pytest.raises(InputError, match=r"k\.s:3: "):
        shadowfill.analyze(saved(tmp_path, text.replace("x3", "x33"), "k.s"), mcpu="neoverse-n1")


def test_a_table_generated_for_another_cpu_agrees_with_llvm_mca_and_gives_code_that_runs(tmp_path):
    target = saved(tmp_path, generate_table("cortex-a55"), "a55.json")
    table = load_table(None, target)
    theirs = by_mca(
        table, PAIRS["neoverse-n1"].replace("|", "\n") + "\nfmla v0.4s, v1.4s, v2.4s\nldr x0, [x1]"
    )
    assert by_table(table, [row[0] for row in theirs]) == theirs
    ir = ir_of(LOOPS / "hydro.c", "neoverse-n1")
    path = saved(tmp_path, ir.replace("neoverse-n1", "cortex-a55"))
    result = shadowfill.solve(path, tmp_path / "out.s", target=target, scheduler="ims")
    assert (result.target, result.loops[0].stages > 1) == ("cortex-a55", True)
    assert wrong_trip_counts(result.text, ir, "neoverse-n1") == []


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"timing":"ADDSWrr"', '"timing":"ADDSWr"', "no class `ADDSWr`"),
        ('"range":[0,4]', '"range":[4,0]', "the lower end comes first"),
        ('"issue_width": 3', '"issue_width": 0', "issue_width"),
    ],
)
def test_a_fault_in_a_users_table_is_named(tmp_path, old, new, message):
    with pytest.raises(InputError, match=f"(?s)mine.json.*{message}"):
        load_table(None, saved(tmp_path, as_target_file("neoverse-n1").replace(old, new), "mine.json"))
