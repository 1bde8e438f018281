"""Ways in which editors and people save the same assembly."""

import re

SAVED_AS = {
    "crlf": lambda text: text.replace("\n", "\r\n"),
    "cr": lambda text: text.replace("\n", "\r"),
    "bom": lambda text: "\ufeff" + text,
    "no last line end": str.rstrip,
    "no indentation": lambda text: text.replace("\n\t", "\n"),
    "upper case": lambda text: re.sub(r"\t(?:[sv]|global)_\w+|\.text", lambda match: match[0].upper(), text),
    "no comments": lambda text: re.sub(r";.*", "", text),
    "slashes": lambda text: text.replace(";", "// größer, 乘法 /* "),
    "block comments": lambda text: re.sub(r"\t(v_\w+)", r"/* s_endpgm;\n x: */ \1 /* , v0 */", text),
    "hash comments": lambda text: text.replace("\tv_", "  # if /* v_nop\n\tv_"),
    "inline assembly": lambda text: re.sub(
        r"\tv_(?:mfma|fmac).*", "\t;;#ASMSTART\n\\g<0>\n\t;;#ASMEND", text
    ),
    "code behind labels": lambda text: re.sub(r"(\.LBB\w+:).*\n(;.*\n)*", r"\1", text),
}
