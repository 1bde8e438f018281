"""Wraps a few instructions as a kernel or as a function."""


def lines_of(code):
    return code.replace(" | ", "\n") + "\n"


def as_function(code, chip="gfx942"):
    head = f'.amdgcn_target "amdgcn-amd-amdhsa--{chip}"\n.text\n.type f,@function\nf:\n'
    return head + lines_of(f"{code} | s_setpc_b64 s[30:31]")


def as_kernel(code, chip="gfx942", vgprs=64):
    head = f'.amdgcn_target "amdgcn-amd-amdhsa--{chip}"\n.text\n.globl k\n.p2align 8\n.type k,@function\nk:\n'
    fields = {"next_free_vgpr": vgprs, "next_free_sgpr": 32, "accum_offset": -(-vgprs // 4) * 4}
    stated = "".join(f".amdhsa_{name} {value}\n" for name, value in fields.items())
    descriptor = f".rodata\n.p2align 6\n.amdhsa_kernel k\n{stated}.end_amdhsa_kernel\n"
    return head + lines_of(f"{code} | s_endpgm") + descriptor
