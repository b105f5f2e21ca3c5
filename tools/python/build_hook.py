"""Builds the shell and the extension with the Makefile, and puts them in the wheel.

Under `make`, STOKER_BUILD and STOKER_DUCKDB_ROOT are set, and what is already fetched and built there is used.
"""

import os
import platform
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface  # type: ignore[import-not-found]


def find_make(scratch: Path) -> str:
    """The system's make, or else conda-forge's."""
    if make := shutil.which("make"):
        return make
    conda = next(filter(None, map(shutil.which, ["micromamba", "mamba", "conda"])), None)
    if not conda:
        raise RuntimeError("building Stoker needs a conda client: install micromamba, mamba or conda, and try again")
    channel = ["--override-channels", "--channel", "conda-forge"]
    subprocess.run([conda, "create", "--quiet", "--yes", "--prefix", scratch / "make", *channel, "make"], check=True)
    return str(scratch / "make/bin/make")


class NativeBuildHook(BuildHookInterface):  # type: ignore[misc]
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if (platform.system(), platform.machine()) != ("Linux", "x86_64"):
            raise RuntimeError("Stoker builds only on Linux for x86-64")
        if version == "editable":
            raise RuntimeError("an editable install would lack the extension: install without -e")
        self._scratch = tempfile.TemporaryDirectory()
        scratch = Path(self._scratch.name)
        variables = [f"PREFIX={scratch / 'native'}"]
        if build := os.environ.get("STOKER_BUILD"):
            variables.append(f"BUILD={build}")
        if duckdb_root := os.environ.get("STOKER_DUCKDB_ROOT"):
            variables.append(f"DEPS={Path(duckdb_root).parent}")
        subprocess.run([find_make(scratch), "install-runtime", *variables], cwd=self.root, check=True)
        build_data["force_include"][str(scratch / "native")] = "stoker/native"
        build_data.update(tag="py3-none-linux_x86_64", pure_python=False)

    def finalize(self, version: str, build_data: dict[str, Any], artifact_path: str) -> None:
        self._scratch.cleanup()
