"""Compiles kernels.hip and triton_kernels.py to the assembly in this folder. Needs clang-22 and Triton."""

import os
import re
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
_COMMENT = re.compile(r"^[ \t]*;(?![ \t]*(?:-- Begin|-- End|;#ASM)).*\n", re.M)


def save(name, chip, text):
    (HERE / f"{name}.{chip}.s").write_text(_COMMENT.sub("", text))


def compile_hip():
    header, *parts = re.split(r"^//: (\w+) (\w+)\n", (HERE / "kernels.hip").read_text(), flags=re.M)
    for name, chip, source in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        flags = (
            f"-x hip --offload-arch={chip} --offload-device-only -fuse-cuid=none -nogpulib -nogpuinc -O3 -S"
        )
        command = ["clang-22", *flags.split(), "-w", "-", "-o", "-"]
        save(name, chip, subprocess.check_output(command, input=header + source, text=True))


def compile_triton():
    os.environ["TRITON_DISABLE_LINE_INFO"] = "1"
    import triton
    from triton.backends.compiler import GPUTarget
    from triton_kernels import CHIPS

    for kernel, chip in CHIPS.items():
        source = triton.compiler.ASTSource(kernel, {"out": "*fp32", "x": "*fp32", "n": "i32"})
        compiled = triton.compile(source, target=GPUTarget("hip", chip, 64), options={"num_warps": 1})
        save(kernel.__name__, chip, compiled.asm["amdgcn"])


if __name__ == "__main__":
    compile_hip()
    compile_triton()
