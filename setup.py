"""Builds the Python module with the C++ library's own CMake project."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pybind11
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

ROOT = Path(__file__).parent.resolve()


class CMakeBuild(build_ext):
    def build_extension(self, extension: Extension) -> None:
        module = Path(self.get_ext_fullpath(extension.name)).resolve()
        folder = ROOT / "build" / "python"  # always the same, so that a compiler cache can help
        shutil.rmtree(folder, ignore_errors=True)  # its cache names an earlier build's tools
        settings = {
            "FERCORE_PYTHON": "ON",
            "FERCORE_WERROR": os.environ.get("FERCORE_WERROR", "OFF"),
            "CMAKE_LIBRARY_OUTPUT_DIRECTORY": module.parent,
            "Python_EXECUTABLE": sys.executable,
            "pybind11_DIR": pybind11.get_cmake_dir(),
        }
        definitions = [f"-D{name}={value}" for name, value in settings.items()]
        subprocess.run(
            ["cmake", "-GNinja", "-S", ROOT / "cpp", "-B", folder, *definitions], check=True
        )
        subprocess.run(["cmake", "--build", folder], check=True)

        package = ROOT / "src" / "fercore" if self.editable_mode else module.parent
        headers = package / "include" / "fercore"
        headers.mkdir(parents=True, exist_ok=True)
        for name in ("export.h", "fercore.h"):
            shutil.copy(ROOT / "cpp" / "include" / "fercore" / name, headers)


setup(
    version=re.findall("<version>(.*)</version>", (ROOT / "cpp" / "package.xml").read_text())[0],
    ext_modules=[Extension("fercore._core", sources=[])],
    cmdclass={"build_ext": CMakeBuild},
)
