# __CLANG_OFFLOAD_BUNDLE____START__ hip-amdgcn-amd-amdhsa--gfx942
Disassembly of section .text:
0000000000000000 <k>:
 s_nop 1 // 000000000000: BF800001
 s_cbranch_scc0 65534 // 000000000004: BF84FFFE <k>
 s_endpgm // 000000000008: BF810000
 s_nop 0 // 00000000000C: BF800000
# __CLANG_OFFLOAD_BUNDLE____END__ hip-amdgcn-amd-amdhsa--gfx942
