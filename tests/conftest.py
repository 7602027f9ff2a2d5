import os
import shutil
import sys
from pathlib import Path

# As in the commands. With busy cores, spinning BLAS threads slow small fits thirtyfold. This precedes numpy's import.
os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")

import pytest
from hypothesis import settings

from tests.cli_helpers import EXAMPLES

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=60, database=None)
settings.register_profile("fuzz", derandomize=False, deadline=None, max_examples=2000, database=None)
settings.load_profile("seeded")
os.environ["PATH"] = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"


@pytest.fixture(autouse=True)
def working_directory(tmp_path, monkeypatch):
    """Run each test in a copy of the examples, with a separate TMPDIR."""
    shutil.copytree(EXAMPLES, tmp_path / "work")
    (tmp_path / "tmp").mkdir()
    monkeypatch.setenv("TMPDIR", str(tmp_path / "tmp"))
    monkeypatch.chdir(tmp_path / "work")
    return tmp_path / "work"
