"""Code objects that clang and ld.lld made, read back and linked again. LLVM's own readers are the judges."""

import random
import re
import struct
from functools import cache
from pathlib import Path

import pytest
from code_object_files import assembled, bundled, hip_assembly, output_of

import shadowfill
from shadowfill.ir.errors import InputError
from shadowfill.toolchain import programs
from shadowfill.toolchain.assembler import read_assembly
from shadowfill.toolchain.code_objects.bundles import read_bundle, write_bundle
from shadowfill.toolchain.code_objects.disassembly import disassembled
from shadowfill.toolchain.code_objects.elf import CHIP_NUMBERS, read_code_object
from shadowfill.toolchain.code_objects.linking import link

KERNELS = Path(__file__).parents[2] / "benchmarks" / "kernels"


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def kernel(body="s_endpgm", name="k", target="gfx942", fields="", more="", note=""):
    counts = {"next_free_vgpr": 32, "next_free_sgpr": 8, "accum_offset": 32}
    stated = "".join(f".amdhsa_{key} {value}\n" for key, value in counts.items() if key not in fields)
    return f""".amdgcn_target "amdgcn-amd-amdhsa--{target}"
.text
.globl {name}
.p2align 8
.type {name},@function
{name}:
{body}
.rodata
.p2align 6
.amdhsa_kernel {name}
{stated}{fields}
.end_amdhsa_kernel
{more}
.amdgpu_metadata
---
amdhsa.version: [1, 2]
{note}
amdhsa.kernels:
  - {{.name: {name}, .symbol: {name}.kd, .kernarg_segment_size: 0, .group_segment_fixed_size: 0,
     .private_segment_fixed_size: 0, .kernarg_segment_align: 4, .wavefront_size: 64, .sgpr_count: 8,
     .vgpr_count: 32, .max_flat_workgroup_size: 128}}
...
.end_amdgpu_metadata
"""


@cache
def plain():
    return assembled(kernel())


def text_of(data, mcpu=None):
    return disassembled(read_code_object(data, "k.co", mcpu), "k.co")


def as_llvm_reads(data):
    Path("read.co").write_bytes(data)
    sections = [f"--hex-dump=.{name}" for name in ("text", "rodata", "data", "got")]
    dump = output_of("llvm-readelf-22", "-h", "-n", "-r", "--dyn-syms", *sections, "read.co")
    kept = (re.sub(r"^ +\d+: ", "", line) for line in dump.splitlines())  # symbols may change their order
    kept = (re.sub(r"^(\w{16})  \w{8}", r"\1", line) for line in kept)
    return sorted(
        re.sub(r" +\d+ (\S+)$", r" \1", line) for line in kept if "section header" not in line.lower()
    )


def assert_comes_back(data):
    text = text_of(data)
    assert as_llvm_reads(link(text, "k.s")) == as_llvm_reads(data)
    return text


@pytest.mark.parametrize(
    "name", ["attn_fwd_d64.gfx942", "gemm_mxfp4_128x128x256.gfx950", "mfma_stream_f16.gfx90a"]
)
def test_a_compilers_kernel_comes_back_with_its_descriptor(name):
    source = (KERNELS / f"{name}.s").read_text()
    # Without `.eh_frame`, which is dropped and would move what follows it.
    text = assert_comes_back(assembled(re.sub(r"(?m)^\s*\.cfi_.*", "", source)))
    (theirs,), (ours,) = (read_assembly(one, "k.s").functions for one in (source, text))
    assert ours.workgroup_size == theirs.workgroup_size
    for key in theirs.descriptor.keys() - {"reserve_vcc", "reserve_xnack_mask"}:
        slack = 7 if key.startswith("next_free") else 0
        assert 0 <= ours.descriptor[key] - theirs.descriptor[key] <= slack, key


@pytest.mark.parametrize(("target", "version"), [("gfx90a:xnack-", 4), ("gfx950:sramecc+:xnack+", 6)])
def test_data_pointers_calls_and_features_come_back(target, version):
    text = assert_comes_back(assembled(hip_assembly(target, version)))
    assert f'--{target}"' in text and f"code_object_version {version}" in text
    assert re.search(r"s_add_u32 s\d+, s\d+, _Z5twicef@rel32@lo\+4", text)
    assert ".quad _Z6squaref\n" in text


def test_files_that_were_linked_together_keep_their_notes_padding_and_local_symbols():
    body = "again:\ns_add_u32 s0, s0, 1\ns_cbranch_scc1 again\ns_endpgm"
    text = assert_comes_back(assembled(kernel(body, "one"), kernel(body, "two")))
    functions = read_assembly(text, "k.s").functions
    assert [(one.name, one.workgroup_size) for one in functions] == [("one", 128), ("two", 128)]


def test_bits_that_llvm_does_not_print_stay():
    scaled = "v_mfma_scale_f32_16x16x128_f8f6f4 v[0:3], v[4:11], v[12:19], v[0:3], v20, v21 op_sel_hi:[0,0,0]"
    code = read_code_object(assembled(kernel(f"{scaled}\ns_endpgm", target="gfx950")), "k.co")
    words = struct.unpack("<4I", code.bytes_at(code.kernels["k"].address, 16))
    odd = ", ".join(map(hex, (words[0] ^ 0x6000, *words[1:])))
    text = assert_comes_back(
        assembled(kernel(f".long {odd}\n.long 0xffffffff, 0\ns_endpgm", target="gfx950"))
    )
    assert next(read_assembly(text, "k.s").functions[0].instructions()).mnemonic == scaled.split()[0]


def test_each_field_of_a_descriptor_is_read_from_its_own_bits():
    fields = read_code_object(assembled(kernel(target="gfx90a")), "k.co").kernels["k"].descriptor
    names = [name for name in fields if not name.startswith(("next_free", "accum", "reserve", "user_sgpr_c"))]
    names = [name for name in names if "preload" not in name]
    files = [
        kernel(name=name, target="gfx90a", fields=f".amdhsa_{name} {int(not fields[name])}") for name in names
    ]
    joined = files[0] + "".join(file.partition("\n")[2] for file in files[1:])
    kernels = read_code_object(assembled(joined), "k.co").kernels
    for name in names:
        changed = {key for key, value in kernels[name].descriptor.items() if value != fields[key]}
        assert changed - {"user_sgpr_count", "next_free_sgpr", "reserve_flat_scratch"} == {name}


@pytest.mark.parametrize(("body", "count"), [("s_mov_b32 s7, 0", 8), ("s_mov_b64 vcc, 0", 6)])
def test_without_xnack_the_code_tells_whether_the_last_sgprs_are_vcc(body, count):
    fields = f".amdhsa_next_free_sgpr {count}\n.amdhsa_reserve_vcc {int(count == 6)}\n"
    fields += ".amdhsa_reserve_flat_scratch 0"
    text = assert_comes_back(assembled(kernel(f"{body}\ns_endpgm", target="gfx90a:xnack-", fields=fields)))
    assert f".amdhsa_next_free_sgpr {count}\n" in text


def test_strings_of_the_metadata_stay_strings():
    note = r'amdhsa.printf: [!str "%d\x3b \x2f\x2f \x23 \"\u00e9\"\n", !str n, !str 12, !str nan, !str 1e5]'
    data = assembled(kernel(note=note))
    assert read_code_object(data, "k.co").notes[0]["amdhsa.printf"][1:] == ["n", "12", "nan", "1e5"]
    assert_comes_back(data)


def test_an_address_just_outside_its_data_keeps_its_place_when_code_grows():
    body = "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, z@rel32@lo+0\ns_addc_u32 s1, s1, z@rel32@hi+8\ns_endpgm"
    data = assembled(kernel(body, more=".data\n.long 1, 2, 3\n.bss\n.p2align 6\nz: .zero 64"))
    for added in (0, 2, 5):
        grown = link(text_of(data).replace("\ts_endpgm", "\ts_nop 1\n" * added + "\ts_endpgm"), "k.s")
        found = read_code_object(grown, "k.co")
        entry, (z,) = found.kernels["k"].address, (one for one in found.symbols if one.name == "z")
        assert entry + 4 + struct.unpack("<i", found.bytes_at(entry + 8, 4))[0] == z.value - 4


def test_tensiles_long_jump_gets_a_label():
    body = """s_getpc_b64 s[0:1]\ns_add_i32 s2, .Lfar, 4\ns_add_u32 s0, s0, s2\ns_addc_u32 s1, s1, 0
s_setpc_b64 s[0:1]\ns_nop 3\n.Lfar: s_endpgm"""
    text = assert_comes_back(assembled(kernel(body, more=".long 5")))
    assert re.search(r"s_add_i32 s2, (\S+), 4\n.*\n\1:\n\ts_endpgm", text, re.S)


def test_the_chips_numbers_are_llvms():
    for number, chip in CHIP_NUMBERS.items():
        output_of(
            "llvm-mc-22",
            "-triple=amdgcn-amd-amdhsa",
            f"-mcpu={chip}",
            "-filetype=obj",
            "-o",
            "e.o",
            "/dev/null",
        )
        assert Path("e.o").read_bytes()[48] == number


def changed(data, offset, new):
    return data[:offset] + new + data[offset + len(new) :]


def with_descriptor_byte(offset, value):
    found = read_code_object(plain(), "k.co")
    descriptor = found.bytes_at(found.kernels["k"].descriptor_address, 64)
    return plain().replace(descriptor, changed(descriptor, offset, bytes([value])))


SUM = "s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, {0}@rel32@lo+4\ns_addc_u32 s1, s1, {0}@rel32@hi+12\n"
REFUSED = {
    "cut off": lambda: plain()[:-100],
    "is for gfx1100": lambda: changed(plain(), 48, b"\x41"),
    "of version 3": lambda: changed(plain(), 8, b"\x01"),
    "not linked yet": lambda: changed(plain(), 16, b"\x01"),
    "is for x64": lambda: changed(plain(), 18, b"\x3e"),
    "no ELF code object": lambda: changed(plain(), 0, b"\0"),
    "not where its segments put it": lambda: changed(plain(), 64 + 2 * 56 + 8, b"\x04"),
    "does not reproduce the byte at": lambda: with_descriptor_byte(30, 1),
    "does not lead to a kernel's start": lambda: with_descriptor_byte(16, 4),
    "holds no kernel": lambda: assembled(kernel().partition(".rodata")[0]),
    "the limit is 4 MB": lambda: assembled(kernel(more=".zero 4000000")),
    "where no instruction begins": lambda: assembled(kernel("s_branch 1\ns_mov_b32 s0, 0x1234\ns_endpgm")),
    "lies among the instructions": lambda: assembled(kernel(SUM.format(".Lt") + "s_endpgm\n.Lt: .long 1")),
    "PC at 0x1[0-9a-f]+ is not understood": lambda: assembled(
        kernel("s_getpc_b64 s[0:1]\ns_add_u32 s0, s0, s2\ns_endpgm", more=".long 1")
    ),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_what_cannot_be_read_is_refused_with_its_cause(cause):
    Path("k.co").write_bytes(REFUSED[cause]())
    with pytest.raises(InputError, match=f"^k.co: error: .*{cause}"):
        shadowfill.disassemble("k.co")


def test_tritons_own_spelling_of_the_target_stays_in_the_metadata():
    spelt = "amdgpu9.42-amd-amdhsa-unknown-gfx942"
    assert f"amdhsa.target: {spelt}\n" in assert_comes_back(assembled(kernel(note=f"amdhsa.target: {spelt}")))


def test_an_oversized_file_is_not_read():
    with Path("k.co").open("wb") as file:
        file.write(plain())
        file.truncate(2**40)
    with pytest.raises(InputError, match="larger than the limit of 256 MB"):
        shadowfill.analyze("k.co")


def test_any_damage_is_an_input_error():
    rng, refused = random.Random(0), 0
    files = [plain(), bundled({"gfx942": plain()}), bundled({"gfx942": plain()}, "-compress")]
    for data in files * 60:
        at = rng.choice(
            [rng.randrange(160), rng.randrange(len(data)), len(data) - rng.randrange(800) % len(data)]
        )
        try:
            read_code_object(rng.choice([data[:at], changed(data, at, rng.randbytes(2))]), "k.co")
        except InputError:
            refused += 1
    assert refused > 90


@pytest.mark.parametrize("flags", [(), ("-compress",)])
def test_clang_takes_apart_the_bundle_that_is_written(flags):
    other = assembled(kernel(target="gfx950"))
    data = bundled({"gfx942": plain(), "gfx950": other}, *flags)
    assert read_code_object(data, "k.co", "gfx950").data == other
    with pytest.raises(InputError, match="holds code for gfx942, gfx950\n  name one with --mcpu"):
        read_code_object(data, "k.co")
    bundle = read_bundle(data)
    written = write_bundle(bundle.with_part(bundle.choose("gfx942"), b"longer" * 1000))
    assert written[:8] == data[:8]
    Path("new.co").write_bytes(written)
    targets = "--targets=" + ",".join(bundle.targets)
    output_of(
        "clang-offload-bundler-22",
        "--unbundle",
        "--type=o",
        "--input=new.co",
        targets,
        "--output=a",
        "--output=b",
    )
    assert {Path("a").read_bytes(), Path("b").read_bytes()} == {b"longer" * 1000, other}


def test_a_bundle_that_unpacks_past_the_limit_is_refused():
    data = bundled({"gfx942": plain()}, "-compress")
    assert data[4] == 3
    with pytest.raises(InputError, match="unpacks to more than the limit"):
        read_code_object(changed(data, 16, struct.pack("<Q", 2**40)), "k.co")


def test_an_llvm_that_lacks_the_chip_is_named():
    with pytest.raises(InputError, match="LLVM that was found does not know gfx999"):
        link(kernel(target="gfx999"), "k.s")


def test_llvm_is_found_in_rocms_folder(tmp_path, monkeypatch):
    folder = tmp_path / "rocm" / "llvm" / "bin"
    folder.mkdir(parents=True)
    (folder / "llvm-mc").symlink_to(programs.find("llvm-mc"))
    (folder / "ld.lld").symlink_to(programs.find("ld.lld"))
    data = plain()
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setenv("ROCM_PATH", str(tmp_path / "none"))
    monkeypatch.setattr(programs, "_USUAL_ROCM", str(tmp_path / "none"))
    with pytest.raises(InputError, match="needs LLVM's llvm-mc"):
        link(kernel(), "k.s")
    monkeypatch.setenv("ROCM_PATH", str(tmp_path / "rocm"))
    assert link(kernel(), "k.s") == data
