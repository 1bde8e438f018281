"""Small kernels with work to remove, and the judges of what becomes of them."""

from collections import Counter

from fuzz.random_loops import _padded
from fuzz.solve_loops import differs
from fuzz.wasteful_loops import lean_texts

from shadowfill.ir.amdgpu.reader import read_program
from shadowfill.ir.budget import Budget
from shadowfill.ir.loops import innermost_loops
from shadowfill.oracle.checker import Rules, check
from shadowfill.targets.amdgpu.machine import load_machine
from shadowfill.toolchain.assembler import assemble, read_assembly


def kernel(body, before="", after="", chip="gfx942", vgprs=16, start="", more=""):
    """Statements are set apart by `;`. The loop's result is v2, and v1 is an address."""
    code = f"""{start}; s_load_dword s2, s[0:1], 0x0; s_mov_b64 s[4:5], 0x1000; v_lshlrev_b32_e32 v1, 2, v0
        v_add_u32_e32 v2, 77, v0; v_mul_u32_u24_e32 v3, 0x12345, v2; {before}; s_waitcnt lgkmcnt(0); .Lk:
        {body}; s_sub_u32 s2, s2, 1; s_cmp_lg_u32 s2, 0; s_cbranch_scc1 .Lk; {after}
        global_store_dword v1, v2, s[4:5] offset:2048; s_endpgm"""
    fields = f"""next_free_vgpr {vgprs + 4}; accum_offset {vgprs}; next_free_sgpr 16
        group_segment_fixed_size 65536; private_segment_fixed_size 16; {more}"""

    def lines(text):
        return [line.strip() for line in text.replace(";", "\n").splitlines() if line.strip()]

    head = [f'.amdgcn_target "amdgcn-amd-amdhsa--{chip}"', ".text", ".type k,@function", "k:"]
    tail = [".rodata", ".p2align 6", ".amdhsa_kernel k", *(f".amdhsa_{field}" for field in lines(fields))]
    return _padded("\n".join([*head, *lines(code), *tail, ".end_amdhsa_kernel", ""]), chip)


def verdict(before, after):
    old, new = (read_assembly(text, "k.s", None) for text in (before, after))
    return check(old, new, load_machine(old.cpu), Rules(), Budget.of(600), refutes=False).verdict


def in_loop(text):
    (function,) = read_program(text).functions
    blocks = max((loop.blocks for loop in innermost_loops(function)), key=len)
    return Counter(
        one.mnemonic.removesuffix("_e32") for index in blocks for one in function.blocks[index].instructions
    )


def lean(text, **options):
    """The leanest version, once the checker, the emulator and the assembler have passed it."""
    (after, removed), *_ = lean_texts(text, **options)
    assert verdict(text, after) == "ok"
    assert differs(text, after) is None
    assemble(after, read_program(text).cpu)
    return after, removed


def changed(text, old, new):
    assert old in text
    return text.replace(old, new)
