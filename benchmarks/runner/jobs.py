"""A piece of a benchmark that holds all it needs, so that it can run on any machine."""

import hashlib
import json
import platform
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

from shadowfill.ir.errors import InputError
from shadowfill.ir.release import source_digest
from shadowfill.toolchain.programs import ToolError, find, run

_SPARE_SECONDS = 60.0


@dataclass(frozen=True, kw_only=True)
class Job:
    """`runner` names a function from Job to rows, as `module:function`. It runs in a folder of `files`.

    `options` are those of `solve`, and `arguments` the runner's own. It may use the time limit `runs`
    times between one row and the next. `variant` tells the jobs of one file apart.
    """

    suite: str
    file: str
    runner: str
    variant: str = ""
    scheduler: str = ""
    files: Mapping[str, bytes] = field(default_factory=dict, repr=False)
    options: Mapping[str, Any] = field(default_factory=dict)
    arguments: Mapping[str, Any] = field(default_factory=dict)
    runs: int = 1

    @property
    def name(self) -> str:
        return " ".join(filter(None, (self.file, self.variant, self.scheduler)))

    @property
    def patience(self) -> float:
        """Seconds without a row, after which the job has hung."""
        return 2 * self.runs * float(self.options["time_limit"]) + _SPARE_SECONDS

    def digest(self, installed: Mapping[str, str]) -> str:
        """Changes with the input, the options and the versions."""
        contents = {name: hashlib.sha256(data).hexdigest() for name, data in self.files.items()}
        text = json.dumps([{**vars(self), "files": contents}, installed], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()[:20]


def versions(llc: str | None = None) -> dict[str, str]:
    found = {name: version(name) for name in ("shadowfill", "ortools", "z3-solver")}
    found |= {"source": source_digest(), "python": platform.python_version()}
    try:
        stated = re.search(r"LLVM version (\S+)", run([find("llc", llc), "--version"]).stdout)
    except (InputError, ToolError):
        return found
    found["llvm"] = stated[1] if stated else "unknown"
    if llc:  # a developer's build keeps its version number from one change to the next
        found["llc_built"] = str(Path(find("llc", llc)).stat().st_mtime_ns)
    return found
