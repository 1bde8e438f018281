"""What a module says of how its code is to be generated.

clang hands the relocation model and more to its back end beside the IR. llc must be told them again.
"""

import re
from collections.abc import Iterator

from shadowfill.ir.mir.module import command_option, function_attributes

_CODE_MODELS = ("tiny", "small", "kernel", "medium", "large")  # llvm::CodeModel::Model
_EMBEDDED = ("ropi", "rwpi", "ropi-rwpi")
_RECORDED = re.compile(
    r'^\s*!\d+ = (?:!\{!|distinct !DICompileUnit\(.*?\bflags: )"(\S*clang\S* (?!version)[^"]*)"', re.M
)
_CLANG = re.compile(r"clang version (\d+)")
_FIRST_WITH_DSO_LOCAL = 7
_DEFINITION = re.compile(
    r'^\s*(?:define ([^@\n]*)@|@(?!llvm\.)\S+ = ([^"@\n]*?)\b(?:global|constant) )', re.M
)
_NOT_TELLING = re.compile(
    r"\b(?:internal|private|hidden|protected|external|extern_weak|available_externally)\b"
)
# clang's -fNAME and -fno-NAME, and llc's flag for each.
_SWITCHES = {
    "emulated-tls": ("-emulated-tls", "-emulated-tls=false"),
    "function-sections": ("-function-sections", ""),
    "data-sections": ("-data-sections", ""),
    "unique-section-names": ("", "-unique-section-names=false"),
    "zero-initialized-in-bss": ("", "-nozero-initialized-in-bss"),
    "use-init-array": ("", "-use-ctors"),
    "sjlj-exceptions": ("-exception-model=sjlj", ""),
    "stack-size-section": ("-stack-size-section", ""),
}
_VALUES = {"mtls-size": "tls-size", "mabi": "target-abi", "meabi": "meabi", "mthread-model": "thread-model"}
# Instructions that LLVM's ARM back end selects only under some models. llc writes a jump table for the
# model that it is given, whichever instruction reads it.
_SELECTED_UNDER = {
    r"\barm-got\b": ("pic",),
    r"\barm-sbrel\b": ("rwpi", "ropi-rwpi"),
    r"\bBR_JTadd\b|_ga_pcrel\b": ("ropi", "ropi-rwpi", "pic"),
    r"\bBR_JT[rm]": ("static", "rwpi"),
}


def relocation_models(text: str, is_arm: bool) -> tuple[str, ...]:
    """Those that the IR or MIR may be meant for; none where llc's default holds."""
    models = _of_module(text, is_arm)
    for pattern, allowed in _SELECTED_UNDER.items():
        if is_arm and re.search(pattern, text):
            models = tuple(each for each in allowed if each in (models or ["static"])) or allowed
    return models


def _of_module(text: str, is_arm: bool) -> tuple[str, ...]:
    if _module_flag(text, "PIC Level") or _module_flag(text, "PIE Level"):
        return ("pic",)
    if stated := command_option(text, "relocation-model"):
        return (stated,)
    producer = _CLANG.search(text)
    if not (is_arm and producer and int(producer[1]) >= _FIRST_WITH_DSO_LOCAL):
        return ()
    command = _recorded_command(text)
    if recorded := "-".join(name for name in ("ropi", "rwpi") if _switch(command, name)):
        return (recorded,)
    # -fropi and -frwpi give the same IR. It differs from static code's only in lacking `dso_local`.
    definitions = ("".join(words) for words in _DEFINITION.findall(text))
    if any("dso_local" not in words and not _NOT_TELLING.search(words) for words in definitions):
        return _EMBEDDED
    return () if command or re.search(r"\bdso_local ", text) else ("static", *_EMBEDDED)


def stated_flags(text: str) -> Iterator[str]:
    """llc's flags for the code model, TLS, ABI and sections. Of two for one thing, the later counts."""
    for option in ("code-model", "float-abi", "target-abi"):
        if stated := command_option(text, option):
            yield f"-{option}={stated}"
    if (model := _module_flag(text, "Code Model")) is not None and model < len(_CODE_MODELS):
        yield f"-code-model={_CODE_MODELS[model]}"
    if re.search(r'target datalayout = "[^"]*-f64:32:64', text):
        yield "-target-abi=apcs-gnu"
    command = _recorded_command(text)
    for name, (on, off) in _SWITCHES.items():
        if (is_on := _switch(command, name)) is not None and (flag := on if is_on else off):
            yield flag
    for name, option in _VALUES.items():
        yield from (f"-{option}={value}" for value in re.findall(rf" -{name}[= ]([\w-]+)", command))


def shared_features(text: str) -> list[str]:
    """Those of every function. The file's own directives, such as `.fpu`, follow llc's flags alone."""
    lists = [each.get("target-features", "").split(",") for each in function_attributes(text).values()]
    return [name for name in (lists or [[]])[0] if name and all(name in each for each in lists)]


def _module_flag(text: str, name: str) -> int | None:
    found = re.search(rf'^\s*!\d+ = !\{{\s*i32 \d+,\s*!"{name}",\s*i32 (\d{{1,9}})\s*\}}', text, re.M)
    return int(found[1]) if found else None


def _recorded_command(text: str) -> str:
    """By -frecord-command-line or -grecord-command-line."""
    found = _RECORDED.search(text)
    return found[1] if found else ""


def _switch(command: str, name: str) -> bool | None:
    negations = re.findall(rf" -f(no-)?{name}(?!\S)", command)
    return not negations[-1] if negations else None
