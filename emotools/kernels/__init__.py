"""The hot loops, in Cython's pure Python mode. Callers validate the arguments: compiled kernels check no bounds."""

import sys
from importlib.util import find_spec

if find_spec(f"{__name__}.build"):  # a checkout compiles again when a kernel changes
    from emotools.kernels import build

    if build.list_stale_sources():
        import subprocess

        subprocess.run([sys.executable, "-P", build.__file__], stdin=subprocess.DEVNULL, stdout=2, check=True)
