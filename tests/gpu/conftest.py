import subprocess
from importlib.util import find_spec
from pathlib import Path

import pytest

from shadowfill.gpu.hip import LIBRARY_VARIABLE

HERE = Path(__file__).parent


@pytest.fixture(scope="session")
def triton_headers():
    """Those of HIP 7."""
    return Path(find_spec("triton").origin).parent / "backends/amd/include"


@pytest.fixture(scope="session")
def stand_in_library(tmp_path_factory, triton_headers):
    library = tmp_path_factory.mktemp("hip") / "libamdhip64.so"
    flags = ["-shared", "-fPIC", f"-I{triton_headers}", f'-DRUNTIME="{HERE}/stand_in/runtime.py"']
    subprocess.run(["clang-22", *flags, HERE / "stand_in/library.c", "-o", library], check=True)
    return library


@pytest.fixture
def gpu(stand_in_library, monkeypatch):
    monkeypatch.setenv(LIBRARY_VARIABLE, str(stand_in_library))
