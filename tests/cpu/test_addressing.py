"""What `solve` writes addresses its data as clang's own code does."""

import re
import subprocess

import pytest

import shadowfill
from shadowfill.ir.errors import InputError

M7 = ("--target=thumbv7em-none-eabihf", "-mcpu=cortex-m7")
A57 = ("--target=armv8a-linux-gnueabihf", "-mcpu=cortex-a57")
N1 = ("--target=aarch64-linux-gnu", "-mcpu=neoverse-n1")
RECORDED = "-frecord-command-line"
LOOP = """
float scale(float *restrict y, const float *restrict x, int n, float last) {
  for (int i = 0; i < n; i++) y[i] = x[i] * %s + 1.5f;
  return last;
}
"""
PURE = LOOP % "x[i]"
GLOBALS = "float gain[64]; extern const float bias[64];" + LOOP % "gain[i & 63] * bias[i & 63]"
LOCALS = "extern float gain[64]; __thread float own[64] = {2, 3}; extern __thread float other[64];"
THREADED = LOCALS + LOOP % "(gain[i & 63] + own[i & 63] + other[i & 63])"
SWITCH = """
void act(int);
void pick(int n) {
  switch (n) { case 0: act(7); case 1: act(3); case 2: act(9); case 3: act(4); case 4: act(1); }
}
"""


@pytest.fixture(autouse=True)
def _in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*command, text=None):
    return subprocess.run(command, input=text, check=True, text=True, stdout=subprocess.PIPE).stdout


def clang(source, output, *flags):
    plain = ("-O2", "-fno-unroll-loops", "-fno-vectorize", "-fno-addrsig")
    run("clang-22", *plain, *flags, "-xc", "-", "-o", output, text=source)


def solve(source, *flags, through_mir=False, **options):
    """Leaves ours.s, ours.o and clang's own theirs.s and theirs.o."""
    clang(source, "k.ll", *flags, "-S", "-emit-llvm")
    clang(source, "theirs.s", *flags, "-S")
    quick = {"scheduler": "ims", "time_limit": 600}
    result = shadowfill.solve("k.ll", "k.mir" if through_mir else "ours.s", **quick, **options)
    if through_mir:
        shadowfill.solve("k.mir", "ours.s", **quick)
    for name in ("ours", "theirs"):
        run("clang-22", *flags[:2], "-c", f"{name}.s", "-o", f"{name}.o")
    return result


def linkage(name):
    """Relocations, sections and build attributes. Local labels have other numbers in each build."""
    listing = run("llvm-readelf-22", "--relocs", "--wide", f"{name}.o")
    relocations = set(re.findall(r"(R_\w+) +\w+ +([^\s.]*)", listing))
    sections = set(re.findall(r"\] (\.[\w.]+)", run("llvm-readelf-22", "--sections", "--wide", f"{name}.o")))
    attributes = re.findall(r"TagName: (\w+)\n *Description: (.*)", run("llvm-readelf-22", "-A", f"{name}.o"))
    return relocations, sections, [each for each in attributes if each[0] != "ABI_optimization_goals"]


@pytest.mark.parametrize(
    ("source", "flags", "expected"),
    [
        (GLOBALS, (*M7, "-mfpu=fpv5-sp-d16"), "R_ARM_THM_MOVW_ABS_NC"),
        (GLOBALS, (*M7, "-fPIC"), "R_ARM_GOT_PREL"),
        (GLOBALS, (*M7, "-frwpi", RECORDED), "R_ARM_THM_MOVW_BREL_NC"),
        (GLOBALS, (*M7, "-fropi", RECORDED), "R_ARM_THM_MOVW_PREL_NC"),
        (GLOBALS, (*M7, "-fropi", "-frwpi", "-ffunction-sections", RECORDED), "R_ARM_THM_MOVW_BREL_NC"),
        (GLOBALS, (*M7, "-mfloat-abi=softfp"), "R_ARM_THM_MOVW_ABS_NC"),
        (GLOBALS, (*N1, "-fno-pic", "-mcmodel=large"), "R_AARCH64_MOVW_UABS_G3"),
        (THREADED, (*N1, "-fPIC"), "R_AARCH64_TLSDESC_CALL"),
        (THREADED, (*N1, "-fPIC", "-ftls-model=initial-exec"), "R_AARCH64_TLSIE_LD64_GOTTPREL_LO12_NC"),
        (THREADED, (*N1, "-fPIC", "-femulated-tls", RECORDED), "R_AARCH64_CALL26"),
        (THREADED, (*N1, "-fPIE", "-mtls-size=32", RECORDED), "R_AARCH64_TLSLE_MOVW_TPREL_G1"),
        (THREADED, (*A57, "-fPIC"), "R_ARM_TLS_GD32"),
    ],
    ids=lambda value: " ".join(value[1:]) if isinstance(value, tuple) else "",
)
def test_relocations_sections_and_attributes_are_clangs(source, flags, expected):
    (loop,) = solve(source, *flags).loops
    assert loop.schedule or "TLS_GD" in expected or "-femulated-tls" in flags
    assert linkage("ours") == linkage("theirs")
    assert expected in dict(linkage("ours")[0])


def test_a_model_that_was_given_survives_in_mir():
    result = solve(GLOBALS, *M7, "-frwpi", through_mir=True, llc_flags="-relocation-model=rwpi")
    assert result.loops[0].schedule
    assert linkage("ours") == linkage("theirs")


@pytest.mark.parametrize("flags", [["-frwpi"], ["-fropi"], ["-frwpi", "-fvisibility=hidden"]])
def test_addressing_that_the_ir_leaves_open_is_refused(flags):
    with pytest.raises(InputError, match="does not record -fropi or -frwpi"):
        solve(GLOBALS, *M7, *flags)
    assert shadowfill.analyze("k.ll").loops[0].cycles


def test_code_without_addresses_suits_every_model():
    assert solve(PURE, *M7, "-frwpi").loops[0].schedule
    assert ("ABI_PCS_R9_use", "Unused") in linkage("ours")[2]


@pytest.mark.parametrize(("model", "entry"), [("static", r"\.LBB1_\d+\n"), ("pic", r"\.LBB1_\d+-\.LJTI")])
def test_a_jump_table_suits_the_instruction_that_mir_reads_it_with(model, entry):
    clang(PURE + SWITCH, "k.ll", *A57, "-fPIC", "-S", "-emit-llvm")
    run("llc-22", "-O3", f"-relocation-model={model}", "-stop-before=pipeliner", "k.ll", "-o", "k.mir")
    assert re.search(rf"\.long\t{entry}", shadowfill.solve("k.mir", "k.s", scheduler="ims").text)


MAIN = """
int printf(const char *, ...);
float scale(float *, const float *, int, float), gain[64], x[40], y[40];
__thread float other[64];
extern __thread float own[64];
int main(void) {
  for (int i = 0; i < 40; i++) x[i] = i, gain[i] = 2 * i, other[i] = 3 * i, own[i] += 1;
  for (int n = 0; n < 40; n++) {
    float sum = scale(y, x, n, 0.5f);
    for (int i = 0; i < 40; i++) sum += y[i];
    printf("%.1f ", sum);
  }
}
"""


@pytest.mark.parametrize(("cpu", "qemu"), [(N1, "qemu-aarch64"), (A57, "qemu-arm")])
@pytest.mark.parametrize("kind", ["-fPIE", "-fPIC"])
def test_a_pie_and_a_shared_object_link_and_run(cpu, qemu, kind):
    result = solve(THREADED, *cpu, kind)
    assert result.loops[0].schedule or cpu == A57
    system = "/usr/aarch64-linux-gnu" if cpu == N1 else "/usr/arm-linux-gnueabihf"
    link, libc = ("ld.lld-22", "-z", "text"), f"{system}/lib/libc.so.6"
    loader = "ld-linux-aarch64.so.1" if cpu == N1 else "ld-linux-armhf.so.3"
    libraries = (libc, f"{system}/lib/{loader}")
    if kind == "-fPIC":
        run(*link, "-shared", "ours.o", *libraries, "-o", "libours.so")
    clang(MAIN, "main.o", *cpu, "-fPIE", "-c")
    ours = "./libours.so" if kind == "-fPIC" else "ours.o"
    start = [f"{system}/lib/{name}" for name in ("Scrt1.o", "crti.o", "crtn.o")]
    run(*link, "-pie", f"--dynamic-linker=/lib/{loader}", *start, "main.o", ours, *libraries, "-o", "main")
    values = [i * (5 * i + 1 + {0: 2, 1: 3}.get(i, 0)) + 1.5 for i in range(40)]
    assert run(qemu, "-L", system, "./main").split() == [f"{0.5 + sum(values[:n]):.1f}" for n in range(40)]
