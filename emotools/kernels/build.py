"""Compile the kernels. This module is in a checkout only, not in a wheel."""

import os
from importlib.machinery import EXTENSION_SUFFIXES
from pathlib import Path

KERNEL_DIRECTORY = Path(__file__).resolve().parent
_UNCOMPILED_MODULES = {"__init__", "build", "flags"}
# Holds the support code of typed memoryviews, which would otherwise be compiled into each kernel.
_SHARED_MODULE = "_shared"
_DIRECTIVES = dict.fromkeys(("boundscheck", "wraparound", "initializedcheck", "auto_pickle", "binding"), False)
# Python's own flags turn off the overflow rules that vector loops need. Fused multiply-add would make scores depend on
# the processor.
_COMPILER_FLAGS = ["-O3", "-g0", "-w", "-fstrict-overflow", "-ffp-contract=off"]
# A call that is not inlined copies 200 bytes for each memoryview.
_COMPILER_FLAGS += ["-DCYTHON_INLINE=inline __attribute__((always_inline))"]
# On x86-64 these are compiled a second time, as NAME_avx2.
_AVX2_MODULES = {"recurrent"}


def list_sources() -> list[Path]:
    return sorted(path for path in KERNEL_DIRECTORY.glob("*.py") if path.stem not in _UNCOMPILED_MODULES)


def list_stale_sources() -> list[Path]:
    """Return the kernels whose extension module is missing, or older than their source."""
    extension_by_source = {path: path.with_suffix(EXTENSION_SUFFIXES[0]) for path in list_sources()}
    return [
        source
        for source, extension in extension_by_source.items()
        if not extension.exists() or extension.stat().st_mtime < source.stat().st_mtime
    ]


def _write_avx2_sources(sources: list[Path], directory: str) -> list[Path]:
    """Copy the `sources` that are in _AVX2_MODULES to `directory`, under the name of their second build."""
    import platform

    if platform.machine() not in {"x86_64", "amd64"}:
        return []
    return [path.copy(Path(directory, f"{path.stem}_avx2.py")) for path in sources if path.stem in _AVX2_MODULES]


def compile_kernels(sources: list[Path], output_directory: Path) -> None:
    """Compile `sources` to extension modules in `output_directory`."""
    import shlex
    import shutil
    import subprocess
    import sysconfig
    import tempfile

    from Cython.Build import cythonize
    from setuptools import Distribution, Extension

    compiler = shlex.split(os.environ.get("CC") or sysconfig.get_config_var("CC") or "cc")[0]
    if not shutil.which(compiler):
        raise SystemExit(f"emotools needs a C compiler to build, and {compiler} was not found; install one or set CC")
    is_gcc = b"Free Software Foundation" in subprocess.run([compiler, "--version"], capture_output=True).stdout
    flags = _COMPILER_FLAGS + ["-fno-loop-unroll-and-jam"] * is_gcc  # it spills the sums of a matrix product to memory
    with tempfile.TemporaryDirectory() as directory:
        avx2_sources = _write_avx2_sources(sources, directory)
        if sources == list_sources():
            sources = [*sources, Path(directory, f"{_SHARED_MODULE}.c")]  # Cython generates it
        extensions = cythonize(
            [
                Extension(f"emotools.kernels.{path.stem}", [str(path)], extra_compile_args=flags + extra_flags)
                for paths, extra_flags in ((sources, []), (avx2_sources, ["-mavx2"]))
                for path in paths
            ],
            build_dir=directory,
            compiler_directives=_DIRECTIVES | {"cdivision": True},
            shared_utility_qualified_name=f"emotools.kernels.{_SHARED_MODULE}",
            quiet=True,
        )
        command = Distribution({"ext_modules": extensions}).get_command_obj("build_ext")
        command.build_lib = command.build_temp = directory
        command.parallel = os.process_cpu_count()
        command.ensure_finalized()
        command.run()
        for path in Path(directory, "emotools", "kernels").glob(f"*{EXTENSION_SUFFIXES[0]}"):
            # A running process may have the old file mapped, so it is replaced, not rewritten.
            Path(shutil.move(path, output_directory / f"{path.name}.part")).replace(output_directory / path.name)


if __name__ == "__main__":
    import fcntl

    with open(__file__) as lock_file:
        fcntl.flock(lock_file, fcntl.LOCK_EX)  # the stages of a pipeline start together
        if stale_sources := list_stale_sources():
            compile_kernels(stale_sources, KERNEL_DIRECTORY)
