"""Compile the kernels when a wheel is built."""

import runpy
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class KernelBuildHook(BuildHookInterface):
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        build = runpy.run_path(str(Path(self.root, "emotools", "kernels", "build.py")))
        if version == "editable":
            build["compile_kernels"](build["list_sources"](), build["KERNEL_DIRECTORY"])
            build_data["dependencies"] += ["cython>=3.3", "setuptools"]  # to compile again after an edit
            return
        self._output_directory = tempfile.TemporaryDirectory()
        build["compile_kernels"](build["list_sources"](), Path(self._output_directory.name))
        for path in Path(self._output_directory.name).iterdir():
            build_data["force_include"][str(path)] = f"emotools/kernels/{path.name}"
        build_data.update(pure_python=False, infer_tag=True)
