"""An instruction for every form of every opcode in the table, with registers that do not overlap."""

from functools import cache

from shadowfill.targets.amdgpu.forms import opcode_table

NUMBERS = {"s_nop": "1", "s_waitcnt": "0", "s_branch": "next", "s_cbranch_": "next"}


def registers(file, first, width):
    return f"{file}{first}" if width == 1 else f"{file}[{first}:{first + width - 1}]"


def operand(opcode, slot, index):
    if slot.kind in ("off", "vcc"):
        return slot.kind
    if slot.kind == "number":
        return next((text for start, text in NUMBERS.items() if opcode.startswith(start)), "1")
    if (opcode, index) == ("v_writelane_b32", 2):  # a second SGPR would overload the constant bus
        return "1"
    file = slot.kind[0]
    width = slot.width or (8 if "f8f6f4" in opcode else 2 if "cmpswap" in opcode and index == 0 else 1)
    return registers(file, 16 * index + 16 if file == "s" else 32 * index + 32, width)


def parts(opcode, form, forms):
    """The mnemonic, operands and modifiers."""
    has_suffix = form.is_valu and len({other.encoding for other in forms}) > 1
    operands = [operand(opcode, slot, index) for index, slot in enumerate(form.slots)]
    if opcode.startswith("v_div_scale"):  # it scales one of its other two sources
        operands[3] = operands[2]
    modifiers = sorted(form.needs, key=lambda flag: (flag == "lds", flag))
    modifiers += ["row_newbcast:1 row_mask:0xf bank_mask:0xf"] * (form.encoding == "dpp")
    modifiers += [f"dmask:{3 if 'cmpswap' in opcode else 1}"] * (form.encoding == "image")
    modifiers += ["dst_unused:UNUSED_PAD"] * ("dst_unused" in form.modifiers)
    modifiers += ["vmcnt(1)"] * ("vmcnt" in form.modifiers)
    return opcode + f"_{form.encoding}" * has_suffix, operands, modifiers


def spelled(mnemonic, operands, modifiers):
    return " ".join((mnemonic, ", ".join(operands), *modifiers)).strip()


@cache
def examples(isa):
    """(opcode, form, parts) for the whole table."""
    table = opcode_table(isa).forms
    return [(opcode, form, parts(opcode, form, forms)) for opcode, forms in table.items() for form in forms]
