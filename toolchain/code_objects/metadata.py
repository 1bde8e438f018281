"""Writes a code object's metadata as the YAML that LLVM's assembler reads, laid out as compilers do."""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from shadowfill.ir.errors import InputError

_PLAIN = re.compile(r"[A-Za-z_.][\w.$-]*", re.A)
# LLVM takes these for a truth value or a number even within quotes, unless they are tagged.
_LOOKS_TYPED = re.compile(r"y|n|yes|no|true|false|on|off|null|nan|inf|infinity|\.\d.*", re.I)


def metadata_lines(note: Mapping[str, Any]) -> Iterator[str]:
    yield from ("\t.amdgpu_metadata", "---", *_lines(note), "...", "\t.end_amdgpu_metadata")


def _lines(node: Any) -> Iterator[str]:
    if isinstance(node, Mapping) and node:
        for key in sorted(node, key=str):
            lines = list(_lines(node[key]))
            if isinstance(node[key], Mapping | list) and node[key]:
                yield from (f"{_scalar(key)}:", *(f"  {line}" for line in lines))
            else:
                yield f"{_scalar(key)}: {lines[0]}"
    elif isinstance(node, list) and node:
        for item in node:
            yield from (("  " if at else "- ") + line for at, line in enumerate(_lines(item)))
    else:
        yield _scalar(node)


def _scalar(value: object) -> str:
    if isinstance(value, str):
        if _PLAIN.fullmatch(value) and not _LOOKS_TYPED.fullmatch(value):
            return value
        # The assembler would take `;`, `#` and `//` for comments.
        return '!str "' + re.sub(r"[^\w .,:*%+=<>()-]", _escaped, value, flags=re.A) + '"'
    if isinstance(value, int | float | list | Mapping):
        return str(value).lower()
    raise InputError(f"its metadata holds a value that assembly cannot state: {str(value)[:40]}")


def _escaped(match: re.Match[str]) -> str:
    code = ord(match[0])
    return f"\\x{code:02x}" if code < 0x80 else f"\\U{code:08x}"
