"""Reading and writing users' files, with errors that name the file."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from shadowfill.ir.errors import InputError

ELF_MAGIC, BUNDLE_MAGIC, COMPRESSED_BUNDLE_MAGIC = b"\x7fELF", b"__CLANG_OFFLOAD_BUNDLE__", b"CCOB"
OBJECT_SUFFIXES = (".hsaco", ".co")
MAX_BINARY_BYTES = 256_000_000

# A line of text may begin with the last of them, but its version does not go on with a null.
_BINARY = re.compile(b"%b|%b|%b.\0" % (ELF_MAGIC, BUNDLE_MAGIC, COMPRESSED_BUNDLE_MAGIC), re.S)
_LONE_CR = re.compile(r"\r(?!\n)")


def read_text(path: Path) -> str:
    """Line ends and a byte-order mark stay as they are, but in LLVM's IR and MIR a lone CR becomes LF."""
    content = read_code(path)
    return content if isinstance(content, str) else _decoded(content, path)


def read_code(path: Path) -> str | bytes:
    """The bytes of a code object or an offload bundle, and the text of any other file."""
    try:
        with path.open("rb") as file:
            data = file.read(len(BUNDLE_MAGIC))
            if not _begins_object(data, path):
                return _decoded(data + file.read(), path)
            if os.fstat(file.fileno()).st_size <= MAX_BINARY_BYTES:
                return data + file.read()
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", path=str(path)) from None
    raise InputError(f"the file is larger than the limit of {MAX_BINARY_BYTES // 10**6} MB", path=str(path))


def is_code_object(path: Path) -> bool:
    with path.open("rb") as file:
        return _begins_object(file.read(len(BUNDLE_MAGIC)), path)


def _begins_object(start: bytes, path: Path) -> bool:
    """One whose first bytes are damaged is known by its name."""
    return bool(_BINARY.match(start)) or (path.suffix.lower() in OBJECT_SUFFIXES and b"\0" in start)


def _decoded(data: bytes, path: Path) -> str:
    try:
        text = data.decode()
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise InputError(
            "this is binary data, or text that is not UTF-8", path=str(path), line=line
        ) from None
    return _LONE_CR.sub("\n", text) if path.suffix.lower() in (".ll", ".mir") else text


def write_text(path: Path, text: str) -> None:
    write_bytes(path, text.encode(errors="backslashreplace"))  # it may quote a file name that is not UTF-8


def write_bytes(path: Path, data: bytes) -> None:
    """The file is written whole or not at all."""
    try:
        if path.exists() and not path.is_file():  # a device or pipe must not be replaced
            path.write_bytes(data)
            return
        target = path.resolve()
        with tempfile.TemporaryDirectory(dir=target.parent, prefix=".shadowfill-") as folder:
            draft = Path(folder, target.name)
            with draft.open("wb") as file:
                file.write(data)
                file.flush()
                os.fsync(file.fileno())
            if target.exists():
                shutil.copymode(target, draft)
            draft.replace(target)
    except OSError as error:
        raise InputError(f"cannot write it: {error.strerror}", path=str(path)) from None
