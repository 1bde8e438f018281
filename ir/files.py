"""Reading and writing users' files, with errors that name the file."""

import os
import re
import shutil
import tempfile
from pathlib import Path

from shadowfill.ir.errors import InputError

_LONE_CR = re.compile(r"\r(?!\n)")


def read_text(path: Path) -> str:
    """Line ends and a byte-order mark stay as they are, but in LLVM's IR and MIR a lone CR becomes LF."""
    try:
        text = path.read_bytes().decode()
        return _LONE_CR.sub("\n", text) if path.suffix.lower() in (".ll", ".mir") else text
    except OSError as error:
        raise InputError(f"cannot read it: {error.strerror}", path=str(path)) from None
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            "this is binary data, or text that is not UTF-8", path=str(path), line=line
        ) from None


def write_text(path: Path, text: str) -> None:
    """The file is written whole or not at all."""
    data = text.encode(errors="backslashreplace")  # it may quote a file name that is not UTF-8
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
