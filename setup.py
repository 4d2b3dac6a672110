"""Compiles the kernels. Everything else about the package is in pyproject.toml.

Each unit of `ssp_engine/kernels/units.py` becomes one extension for each of its CPU levels. While
working on a kernel, `SSP_BUILD=search_avx2` (names, comma separated) builds only those extensions.
"""

import os
import platform
import runpy
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import CCompilerError, ExecError, PlatformError

KERNELS = Path("ssp_engine/kernels")
GENERATED = Path("build/kernels")
CATALOGUE = runpy.run_path(str(KERNELS / "units.py"))
ON_X86 = platform.machine().lower() in {"x86_64", "amd64"}

C_FLAGS = ["-O3", "-g0", "-fno-strict-aliasing", "-Wno-unused"]
DIRECTIVES = {
    "language_level": 3,
    "boundscheck": False,
    "wraparound": False,
    "cdivision": True,
    "initializedcheck": False,
    "auto_pickle": False,
}


def extension(name: str, files: list[str], flags: list[str]) -> Extension:
    """Includes a unit's files in one module, so that calls between them inline."""
    stub = GENERATED / f"{name}.pyx"
    text = "".join(f'include "{KERNELS / file}"\n' for file in files)
    if not stub.exists() or stub.read_text() != text:
        stub.parent.mkdir(parents=True, exist_ok=True)
        stub.write_text(text)
    return Extension(f"ssp_engine.kernels._{name}", [str(stub)], extra_compile_args=C_FLAGS + flags)


def extensions() -> list[Extension]:
    wanted = set(filter(None, os.environ.get("SSP_BUILD", "").split(",")))
    return [
        extension(
            f"{unit}_{level}", CATALOGUE["files_of"](unit), CATALOGUE["LEVELS"][level].compiler_flags * ON_X86
        )
        for unit in CATALOGUE["units"]()
        for level in (CATALOGUE["levels_of"](unit) if ON_X86 else ["portable"])
        if not wanted or f"{unit}_{level}" in wanted
    ]


class BuildKernels(build_ext):
    """Translates and compiles on all cores, once it is known that there is a compiler."""

    def build_extensions(self) -> None:
        self.check_compiler()
        self.parallel = self.parallel or os.cpu_count()
        translated = cythonize(
            self.extensions,
            include_path=["."],
            compiler_directives=DIRECTIVES,
            nthreads=self.parallel if len(self.extensions) > 1 else 0,
            quiet=True,
        )
        sources = {module.name: module.sources for module in translated}
        for module in self.extensions:
            module.sources = sources[module.name]
        super().build_extensions()

    def check_compiler(self) -> None:
        probe = GENERATED / "probe.c"
        probe.write_text("#include <Python.h>\n")
        try:
            self.compiler.compile([str(probe)], output_dir=self.build_temp)
        except (CCompilerError, ExecError, PlatformError, OSError) as error:
            raise SystemExit(
                f"error: ssp-engine's kernels cannot be compiled here: {error}\n"
                "Install a C compiler and Python's headers (Debian: apt install gcc python3.15-dev), "
                "or install a wheel that was built on another machine."
            ) from error


if __name__ == "__main__":  # and not in one of Cython's worker processes
    setup(ext_modules=extensions(), cmdclass={"build_ext": BuildKernels})
