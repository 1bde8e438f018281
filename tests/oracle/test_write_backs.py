"""`analyze` reports a release that does not wait for its write-back."""

import pytest
from snippets import findings

import shadowfill
from shadowfill.toolchain.llc import Llc

FLAG, LOAD = "global_store_dword v0, v1, s[0:1] sc1", "global_load_dword v2, v0, s[2:3]"


@pytest.mark.parametrize(
    ("following", "is_reported"),
    [
        (FLAG, True),
        ("global_atomic_add v0, v1, s[0:1]", True),
        ("s_barrier", True),
        (f"s_waitcnt lgkmcnt(0) | {FLAG}", True),
        (f"s_waitcnt vmcnt(1) | {FLAG}", True),
        (f"s_cbranch_scc1 on | s_waitcnt vmcnt(0) | on: | {FLAG}", True),
        (f"s_cbranch_scc1 on | {LOAD} | on: | s_waitcnt vmcnt(1) | {FLAG}", True),
        (f"s_waitcnt vmcnt(0) | {FLAG}", False),
        (f"{LOAD} | s_waitcnt vmcnt(1) | {FLAG}", False),
        (f"on: | {LOAD} | s_cbranch_scc1 on | s_waitcnt vmcnt(1) | {FLAG}", False),
        (FLAG.removesuffix(" sc1"), False),
        ("s_endpgm", False),
    ],
)
def test_each_path_to_a_release_needs_the_wait(following, is_reported):
    found = findings("gfx942", f"buffer_wbl2 sc1 | {following}".replace(" | ", "\n"))
    assert [(one.kind, one.line) for one in found] == [("waitcnt", 1)] * is_reported


@pytest.mark.parametrize("chip", ["gfx90a", "gfx942", "gfx950"])
def test_llcs_release_is_reported_just_where_it_lacks_the_wait(chip, tmp_path):
    """LLVM 22 leaves the wait out when no other access is outstanding (llvm-project 178316)."""
    for earlier in ("", "store i32 2, ptr addrspace(1) %data"):
        source = f"""define amdgpu_kernel void @k(ptr addrspace(1) %flag, ptr addrspace(1) %data) {{
            {earlier}
            store atomic i32 1, ptr addrspace(1) %flag release, align 4
            ret void
        }}"""
        text = Llc(("-mtriple=amdgcn-amd-amdhsa", f"-mcpu={chip}")).read(source, "k.ll")
        (tmp_path / "k.s").write_text(text)
        lacks_wait = "vmcnt(0)" not in text.partition("buffer_wbl2")[2].partition("global_store")[0]
        found = shadowfill.analyze(tmp_path / "k.s").findings
        assert ["buffer_wbl2" in one.message for one in found] == [True] * lacks_wait
