"""What the runner knows of CUDA C++, which nvcc compiles."""

from __future__ import annotations

import os
import re
from collections.abc import Mapping, Sequence
from typing import ClassVar

from pytest_gpuregress.frameworks import Aim, Framework

_INCLUDE = re.compile(rb'^[ \t]*#[ \t]*include[ \t]*([<"])([^>"\n]+)', re.MULTILINE)
_COMMAND = re.compile(r"^[\s/*$>#`]*(?:\S*/)?nvcc((?: +[^\s&|;`]+)+)", re.MULTILINE)
# The rest of a command names files of the reporter's, or steps that come after compiling.
_FLAG = re.compile(
    r"(?<!\S)(?:-(?:x|std|arch|gencode|X\w+|rdc|maxrregcount)[ =]\S+|-[DO]\S+|-[Gg]\b|-dc\b|-lineinfo"
    r"|--?(?:expt-|extended-lambda|use_fast_math|device-debug|std=|gpu-architecture=|generate-code=|Werror[ =])\S*)"
)


class Cuda(Framework):
    settings = "CPATH|CPLUS_INCLUDE_PATH|CUDAFE_"
    source_suffixes: ClassVar[Mapping[str, str]] = {".cu": r"(?m)^ *#include *<|\b__global__ .*\("}
    source_spellings: ClassVar[Mapping[str, str]] = dict.fromkeys(("cuda", "cu", "c++", "cpp", "cc", "cxx"), ".cu")
    source_needs = "nvidia-cuda-nvcc>=13"  # The wheels of CUDA 12 have ptxas, but no nvcc.
    source_aliases = ("cuda", "nvcc")

    installed_as: ClassVar[Mapping[str, Sequence[str]]] = {
        "nvidia-cuda-nvcc": ("nvidia-cuda-nvcc{pin}", "cuda-toolkit[nvcc,cccl]{pin}")
    }
    release_mention = r"\b(?:CUDA|CTK|nvcc|tools, release)(?: toolkit)?[ -]v?(1[3-9]\.\d)"

    @property
    def packages(self) -> tuple[str, ...]:
        return ()  # The package `cuda` is NVIDIA's bindings, which are another thing.

    def aims(self, source: str, prose: str) -> list[Aim]:
        return [Aim("compile", ["h100"])]

    def flags_in(self, report: str) -> list[str]:
        flags = (_FLAG.findall(command) for command in _COMMAND.findall(report.replace("\\\n", " ")))
        return [
            word.strip("\"'")
            for flag in next(filter(None, flags), [])
            for word in flag.split()
            if "=native" not in word
        ]

    def included_files(self, source_file: str, flags: Sequence[str]) -> list[str]:
        """Return the headers beside an includer, or in a folder of the flags. Every `#if` counts as true."""
        home = os.path.dirname(source_file)
        folders = [os.path.join(home, each) for each in _values("-I|-isystem|--include-path|--system-include", flags)]
        files = [source_file]

        def add(name: str, places: Sequence[str]) -> None:
            paths = (os.path.normpath(os.path.join(place, name)) for place in places)
            if (path := next(filter(os.path.isfile, paths), None)) and path not in files:
                files.append(path)

        for name in _values("-include|--pre-include", flags):
            add(name, [home, *folders])
        for file in files:  # The list grows as headers are found.
            for bracket, name in _includes(file):
                add(name, folders if bracket == b"<" else [os.path.dirname(file), *folders])
        return files[1:]


def _values(option: str, flags: Sequence[str]) -> list[str]:
    """Return the values of an option, which may be given as `-Ia`, `-I a`, `-I=a` or `-I a,b`."""
    lists = re.findall(rf"^(?:{option})[=\n]?(.+)", "\n".join(flags), re.MULTILINE)
    return [value for each in lists for value in each.split(",")]


def _includes(file: str) -> list[tuple[bytes, str]]:
    try:
        with open(file, "rb") as text:
            return [(bracket, os.fsdecode(name)) for bracket, name in _INCLUDE.findall(text.read())]
    except OSError:
        return []


FRAMEWORK = Cuda()
