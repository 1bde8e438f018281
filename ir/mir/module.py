"""What a module of LLVM IR, alone or embedded in MIR, says about its target."""

import re
from collections.abc import Mapping

_TRIPLE = re.compile(r'^\s*target\s+triple\s*=\s*"([^"]+)"', re.M)
_DEFINITION = re.compile(r'^\s*define\b[^@\n]*@(?:"([^"]*)"|([\w.$-]+))(.*)', re.M)
_GROUP = re.compile(r"^\s*attributes\s+(#\d+)\s*=\s*\{(.*)\}", re.M)
_ATTRIBUTE = re.compile(r'"([^"]+)"(?:="([^"]*)")?|([a-z_]+)(?:\(([^()]*)\))?')


def function_attributes(ir: str) -> Mapping[str, Mapping[str, str]]:
    """By defined function. An attribute without a value, such as `strictfp`, has an empty one."""
    groups = dict(_GROUP.findall(ir))
    found = {}
    for quoted, plain, rest in _DEFINITION.findall(ir):
        tail = _after_parameters(rest)
        text = " ".join([*(groups.get(group, "") for group in re.findall(r"#\d+", tail)), tail])
        found[quoted or plain] = {m[1] or m[3]: m[2] or m[4] or "" for m in _ATTRIBUTE.finditer(text)}
    return found


def _after_parameters(signature: str) -> str:
    depth = 0
    for index, character in enumerate(signature):
        depth += (character == "(") - (character == ")")
        if character == ")" and depth == 0:
            return signature[index + 1 :].partition("{")[0]
    return ""


def stated_triple(text: str) -> str | None:
    """The module's triple, or else that of an llc command in a comment."""
    match = _TRIPLE.search(text)
    return match[1] if match else command_option(text, "mtriple") or command_option(text, "march")


def stated_cpu(text: str) -> str | None:
    """The first `target-cpu` attribute, or else the CPU of an llc command in a comment."""
    match = re.search(r'"target-cpu"="([^"]+)"', text)
    return match[1] if match else command_option(text, "mcpu")


def command_option(text: str, option: str) -> str | None:
    match = re.search(rf"^\ufeff?[ \t]*[#;].*\s--?{option}[= ]([\w.-]+)", text, re.M)
    return match[1] if match else None
