"""Small whole kernels, with a descriptor and metadata, for tests of what follows from the launch."""

from shadowfill.flows.amdgpu.regions import read_source, regions_of
from shadowfill.flows.options import Options


def kernel(code, *, chip="gfx942", size=256, vgprs=64, lds=0, ids=0, metadata=""):
    return f"""\
.amdgcn_target "amdgcn-amd-amdhsa--{chip}"
.type k,@function
k:
{code}
s_endpgm
.rodata
.amdhsa_kernel k
.amdhsa_user_sgpr_kernarg_segment_ptr 1
.amdhsa_system_vgpr_workitem_id {ids}
.amdhsa_group_segment_fixed_size {lds}
.amdhsa_next_free_vgpr {vgprs}
.amdhsa_next_free_sgpr 24
.amdhsa_accum_offset {min(vgprs, 256)}
.end_amdhsa_kernel
.amdgpu_metadata
---
amdhsa.kernels:
  - .name: k
    .max_flat_workgroup_size: {size}
{metadata}    .symbol: k.kd
...
.end_amdgpu_metadata
"""


def loop(body, label="top"):
    return f"{label}:\n{body}\ns_sub_u32 s20, s20, 1\ns_cmp_lg_u32 s20, 0\ns_cbranch_scc1 {label}\n"


def regions(text, **options):
    program, machine = read_source("k.s", text, Options(**options))
    return regions_of(machine, program, None)
