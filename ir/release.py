"""What tells this copy of shadowfill from any other, for the keys of stored results."""

import hashlib
from collections.abc import Iterator
from importlib.resources import files
from pathlib import Path

_PACKAGES = (
    "auditors",
    "benchmarks",
    "flows",
    "heuristics",
    "ir",
    "oracle",
    "solver",
    "targets",
    "timing",
    "toolchain",
)
_SOURCE_SUFFIXES = (".py", ".toml", ".tsv", ".json", ".s", ".c", ".cpp")


def source_digest() -> str:
    """The files change between releases too, and an editable install keeps the version that it began with."""
    digest = hashlib.sha256()
    for path in _source_files():
        digest.update(path.read_bytes())
    return digest.hexdigest()[:12]


def _source_files() -> Iterator[Path]:
    yield from sorted(Path(str(files("shadowfill"))).glob("*.py"))
    for package in _PACKAGES:
        paths = Path(str(files(f"shadowfill.{package}"))).rglob("[!.]*")
        yield from sorted(path for path in paths if path.suffix in _SOURCE_SUFFIXES)
