"""Code objects and bundles, made by LLVM's own programs."""

import re
import subprocess
import tempfile
from functools import cache
from pathlib import Path

SOURCE = Path(__file__).parent / "data" / "objects" / "globals.hip"


def output_of(*command, stdin=None):
    run = subprocess.run(command, input=stdin, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    return run.stdout


@cache
def hip_assembly(target, version=5):
    flags = ["-x", "hip", "--offload-device-only", "-nogpulib", "-nogpuinc", "-O3", "-S", "-o", "-"]
    return output_of(
        "clang-22", *flags, f"--offload-arch={target}", f"-mcode-object-version={version}", SOURCE
    )


def assembled(*texts):
    with tempfile.TemporaryDirectory() as folder:
        objects = [f"{folder}/{number}.o" for number in range(len(texts))]
        for text, name in zip(texts, objects, strict=True):
            chip, *features = re.search(r'amdhsa--(\S+)"', text)[1].split(":")
            flags = [f"-mcpu={chip}", "-mattr=" + ",".join(one[-1] + one[:-1] for one in features)]
            output_of(
                "llvm-mc-22", "-triple=amdgcn-amd-amdhsa", *flags, "-filetype=obj", "-o", name, stdin=text
            )
        output_of("ld.lld-22", "-shared", *objects, "-o", f"{folder}/linked")
        return Path(folder, "linked").read_bytes()


def bundled(parts, *flags):
    with tempfile.TemporaryDirectory() as folder:
        for target, data in parts.items():
            Path(folder, target).write_bytes(data)
        targets = ["host-x86_64-unknown-linux-gnu", *(f"hipv4-amdgcn-amd-amdhsa--{one}" for one in parts)]
        inputs = ["--input=/dev/null", *(f"--input={folder}/{one}" for one in parts)]
        command = ["clang-offload-bundler-22", "--type=o", "--bundle-align=4096", *flags]
        output_of(*command, f"--targets={','.join(targets)}", *inputs, f"--output={folder}/bundle")
        return Path(folder, "bundle").read_bytes()
