"""Reads a MIR file: YAML documents, the first perhaps a module of IR, each other a function."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

import yaml

from shadowfill.ir.errors import InputError
from shadowfill.ir.mir.code import MirBlock, MirFile, MirFunction, MirInstruction
from shadowfill.ir.mir.module import function_attributes, stated_cpu, stated_triple
from shadowfill.ir.mir.syntax import parse_instruction, without_comments

_BREAKS = r"\r\n\x85\u2028\u2029"  # YAML's, by which it numbers the lines
_LINE = re.compile(rf"[^{_BREAKS}]*(?:\r\n|[{_BREAKS}])|[^{_BREAKS}]+")
_BLOCK_HEADER = re.compile(r"bb\.(\d{1,9})(?:\.([^\s:(]+))?\s*(\(.*\))?\s*:")
# LLVM's YAML lets a file begin with the end of a document, as many of its tests do.
_LEADING_END = re.compile(r"\A(\ufeff?(?:[ \t]*(?:#[^\n]*)?\r?\n)*)\.\.\.(?=\s)")
_IR_BLOCK = re.compile(r'[(\s]%ir-block\.("[^"]*"|[^\s,)]+)')

# Without a `successors:` line, a block runs into the next unless it ends in one of these.
_BARRIER = re.compile(r"G_BR(INDIRECT|JT)?|S_BRANCH|S_ENDPGM.*|S_SETPC.*|SI_RETURN.*|(t2?)?B|BR|.*RET.*")

_Statement = tuple[int, str]


def read_mir(text: str, path: str = "<mir>") -> MirFile:
    try:
        documents = list(_documents(text))
        ir = next((content for _, content in documents[:1] if isinstance(content, str)), "")
        attributes = function_attributes(ir)
        functions = tuple(
            _function(node, content, attributes) for node, content in documents[bool(ir) :] if content
        )
    except InputError as error:
        raise error.in_file(path) from None
    lines = tuple(_LINE.findall(text))
    return MirFile(path, lines, functions, ir, stated_triple(text), stated_cpu(text))


def _documents(text: str) -> Iterator[tuple[yaml.Node, Any]]:
    loader: Any = yaml.CBaseLoader(_LEADING_END.sub(r"\1###", text))
    try:
        while loader.check_node():
            node = loader.get_node()
            yield node, loader.construct_document(node)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else None
        raise InputError(f"this is not the YAML of a MIR file: {error.problem}", line=line) from None
    except (yaml.YAMLError, RecursionError) as error:
        raise InputError(f"this is not the YAML of a MIR file: {str(error).splitlines()[0]}") from None


def _function(node: yaml.Node, content: Any, attributes: Mapping[str, Mapping[str, str]]) -> MirFunction:
    first = node.start_mark.line + 1
    if not isinstance(content, dict) or not isinstance(content.get("name"), str):
        raise InputError("expected a machine function, with a `name:` and a `body:`", line=first)
    registers = content.get("registers") or []
    if not all(isinstance(entry, dict) and {"id", "class"} <= entry.keys() for entry in registers):
        raise InputError("each entry of `registers:` needs an `id` and a `class`", line=first)
    body = next((value for key, value in node.value if key.value == "body"), None)
    return MirFunction(
        name=content["name"],
        blocks=_blocks(_statements(body)) if body and body.value else (),
        properties={key: value for key, value in content.items() if key != "body"},
        attributes=attributes.get(content["name"], {}),
        lines=range(first, node.end_mark.line + 1 + bool(node.end_mark.column)),
    )


def _statements(body: yaml.Node) -> list[_Statement]:
    if getattr(body, "style", None) != "|":
        raise InputError("a body must be a block of text: write `body: |`", line=body.start_mark.line + 1)
    numbered = enumerate(body.value.split("\n"), body.start_mark.line + 2)
    return [(number, code) for number, line in numbered if (code := without_comments(line))]


def _blocks(statements: Sequence[_Statement]) -> tuple[MirBlock, ...]:
    headers = {i: match for i, (_, code) in enumerate(statements) if (match := _BLOCK_HEADER.fullmatch(code))}
    if statements and 0 not in headers:
        raise InputError("expected the label of a block, such as `bb.0:`", line=statements[0][0])
    starts = list(headers)
    blocks = []
    for start, end in zip(starts, [*starts[1:], len(statements)], strict=False):
        following = int(headers[end][1]) if end in headers else None
        blocks.append(_block(headers[start], statements[start:end], following))
    _check_numbers(blocks)
    return tuple(blocks)


def _check_numbers(blocks: Sequence[MirBlock]) -> None:
    by_number = {block.number: block for block in blocks}
    for block in blocks:
        if by_number[block.number] is not block:
            raise InputError(f"{block.label} is defined twice", line=by_number[block.number].line)
        if missing := set(block.successors) - by_number.keys():
            raise InputError(f"{block.label} leads to bb.{min(missing)}, which is not there", line=block.line)


def _block(header: re.Match[str], statements: Sequence[_Statement], following: int | None) -> MirBlock:
    (line, _), *rest = statements
    listed = [code for _, code in rest if code.startswith("successors:")]
    live_ins = [code for _, code in rest if code.startswith("liveins:")]
    code = [statement for statement in rest if not statement[1].startswith(("successors:", "liveins:"))]
    block = MirBlock(
        number=int(header[1]),
        name=header[2] or next(iter(_IR_BLOCK.findall(header[3] or "")), None),
        successors=tuple(int(number) for number in re.findall(r"%bb\.(\d{1,9})", " ".join(listed))),
        live_ins=tuple(re.findall(r"\$\w+", " ".join(live_ins))),
        instructions=tuple(_instructions(code)),
        line=line,
    )
    return block if listed else replace(block, successors=_implied_successors(block, following))


def _instructions(statements: Sequence[_Statement]) -> Iterator[MirInstruction]:
    in_bundle = False
    for line, code in statements:
        if code == "}":
            in_bundle = False
            continue
        try:
            yield parse_instruction(code.removesuffix("{").rstrip() or code, line, in_bundle)
        except InputError as error:
            raise InputError(error.cause, line=line) from None
        in_bundle |= code.endswith("{")


def _implied_successors(block: MirBlock, following: int | None) -> tuple[int, ...]:
    code = [each for each in block.instructions if each.opcode not in ("PHI", "G_PHI")]
    targets = [operand.block for each in code for operand in each.operands]
    if not code or not _BARRIER.fullmatch(code[-1].opcode):
        targets.append(following)
    return tuple(dict.fromkeys(target for target in targets if target is not None))
