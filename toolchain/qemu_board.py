"""Runs a Linux test program for Armv8.1-M on qemu's Cortex-M55 board.

qemu-arm 7.2 cannot start an M-profile core, and its others have neither hardware loops nor MVE.
"""

import shutil
from collections.abc import Sequence
from pathlib import Path

from shadowfill.ir.errors import InputError
from shadowfill.toolchain import programs

# Answers Linux's `write` and `exit` through semihosting, and ends with status 1 on a fault.
_BOOT = """
    .syntax unified
    .section .vectors, "ax"
    .word 0x61000000, reset
    .rept 9
    .word fault
    .endr
    .word linux
    .thumb_func
reset:
    ldr r0, =0xe000ed88  @ CPACR: allow the FPU and MVE
    mov r1, #0xf00000
    str r1, [r0]
    isb
    bl _start
    .thumb_func
fault:
    ldr r1, =0x20023  @ ADP_Stopped_RunTimeErrorUnknown
stop:
    movs r0, #0x18  @ SYS_EXIT
    bkpt 0xab
    .thumb_func
linux:
    ldr r1, =0x20026  @ ADP_Stopped_ApplicationExit
    cmp r7, #4
    bne stop
    ldrd r1, r2, [sp, #4]
write:
    movs r0, #3  @ SYS_WRITEC
    bkpt 0xab
    adds r1, #1
    subs r2, #1
    bne write
    bx lr
"""
_LAYOUT = """SECTIONS {
  .text 0 : { *(.vectors) *(.text* .rodata*) }
  .ARM.exidx : { *(.ARM.exidx*) }
  .data 0x60000000 : { *(.data*) }
  .bss 0x62000000 : { *(.bss*) }
}"""
_BOARD = (
    "-M mps3-an547 -nodefaults -nic none -display none -chardev stdio,id=out -semihosting-config chardev=out"
)


def needs_board(triple: str) -> bool:
    return "v8.1m" in triple


def run_on_board(assembler: Sequence[str], objects: Sequence[str], folder: Path, seconds: float) -> str:
    """What the program writes. Raises ToolError if it does not build, faults or hangs."""
    qemu = shutil.which("qemu-system-arm")
    if not qemu:
        raise InputError("this needs qemu-system-arm", hint="apt-get install qemu-system-arm")
    boot, layout, program = (str(folder / name) for name in ("boot.o", "layout.ld", "program"))
    Path(layout).write_text(_LAYOUT)
    programs.run([*assembler, "-filetype=obj", "-o", boot], _BOOT)
    programs.run([programs.find("ld.lld"), "-T", layout, boot, *objects, "-o", program])
    return programs.run([qemu, *_BOARD.split(), "-kernel", program], seconds=seconds).stdout
