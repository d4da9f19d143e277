"""The compilers that this package knows from the inside. docs/architecture.md tells how to add one."""

from __future__ import annotations

import importlib
from collections.abc import Mapping, Sequence
from typing import ClassVar, NamedTuple

from pytest_gpuregress.extension import Extension, any_of

# Where a script uses several, the earliest here is taken for the one with the bug.
_FOLDERS = ("triton", "cupy", "jax", "loopy", "torch", "cuda", "warp")
_WITHOUT_A_FOLDER = "pyopencl pycuda enzyme_ad numba llvmlite tvm tilelang cutlass taichi tensorflow"


class Aim(NamedTuple):
    """`add` tries a script at this stage, for these chips unless its report names others of their kind."""

    stage: str
    chips: Sequence[str]
    needs: Sequence[str] = ()  # The stage takes these packages too, though the script does not import them.


class Option(NamedTuple):
    """This is a keyword that some calls take. Its value changes how a kernel is compiled, and not what it computes."""

    call: str  # This regular expression matches what is called.
    name: str
    values: Sequence[str | int]  # The likeliest work-around comes first.
    vendor: str = ""  # Only this vendor's back end takes it.
    callee: str = ""  # This must be called instead, for the keyword to be taken.


class Variations(NamedTuple):
    """`explore` changes a script in these ways. It changes sizes, axes and truth values in any script."""

    options: Sequence[Option]
    variables: Sequence[tuple[str, str]]  # Each turns off a part of the compiler.
    dtypes: Sequence[tuple[str, str]]  # Each is spelt as an attribute, and as a string.
    kindred: Sequence[Sequence[str]]  # The words of a group may stand for each other.
    wrappers: Mapping[str, Sequence[str]]  # A call that the key matches may be put in place of any `{}`.


class Framework(Extension):
    """This tells the runner about a framework. Its name is that of its folder, and of the package to import."""

    other_imports: tuple[str, ...] = ()  # the other packages of its distribution
    dependencies: tuple[str, ...] = ()  # the packages of other distributions that are a part of its compiler
    late_imports: tuple[str, ...] = ()  # the heavy packages that its first launch imports, if they are there
    stands_in_before_import = False
    imitates_several_chips = False
    swept_vendors: tuple[str, ...] = ()  # A sweep that names no hardware tries their chips, if this is installed.
    no_line_info = ""  # With this variable set to 1, machine code is the same wherever its source lies.

    # `init` and `add` give a toolchain these packages for each need. `{pin}` stands for its release, as in "==1.2".
    installed_as: ClassVar[Mapping[str, Sequence[str]]] = {}
    brings: tuple[str, ...] = ()  # Its usual build depends on these other frameworks.
    usual_imports: tuple[str, ...] = ()  # A pasted script may use the names that these bind, and leave them out.
    release_mention = ""  # This regular expression finds a report's release, if that does not follow its name.
    variations: Variations | None = None

    # Its guest/source.py compiles the files that end in these. Each has a regular expression that spots it in a report.
    source_suffixes: ClassVar[Mapping[str, str]] = {}
    source_spellings: ClassVar[Mapping[str, str]] = {}  # Other suffixes and fences' labels stand for one of those.
    source_needs = ""  # Such a file needs this if its case names nothing. Left empty, it is the framework's name.
    source_aliases: tuple[str, ...] = ()  # In such a case's `needs` and `when`, these words stand for that package.

    # Each of these is empty, or is a regular expression that matches what its comment names.
    vague_error = ""  # a message that leaves the cause to the output
    internal_error = ""  # a message that blames the compiler itself
    back_end = ""  # the name of a function in which any error is the compiler's fault
    preamble = ""  # the start of a message's line, where that says nothing
    wrapper = ""  # the start of "Class: message", for an exception that stands for the one that was being handled
    not_imitated = ""  # a message that, on a virtual target, shows a gap in the stand-in
    bad_call = ""  # a message that the script called something that is not there, or with the wrong arguments
    no_c_compiler = ""  # a message that the machine has no C compiler
    reads_compiled_code = ""  # a script's code that looks at a compiled kernel, and not at values

    bad_ir = ""  # This is the message when the IR of the user's code is invalid before any pass has run.
    front_end_error = ""  # It refuses bad code with this class of exception, and may word that as an assertion.
    dropped_errors: tuple[str, ...] = ()  # Its autotuner passes over a config that raises one of these classes.
    bare_wrapper = ""  # An exception of this class only carries a stack.
    # Each pair is a text that must occur, and a pattern whose group `source` is a quotation of the script.
    quotations: Sequence[tuple[str, str]] = ()

    @property
    def packages(self) -> tuple[str, ...]:
        """Return the names by which a script imports it."""
        return self.name, *self.other_imports

    def included_files(self, source_file: str, flags: Sequence[str]) -> list[str]:
        """Return the user's other files that are compiled with this one."""
        return []

    def aims(self, source: str, prose: str) -> list[Aim]:
        """Return where `add` is to try this script or source file, given its report. The likeliest comes first."""
        return []

    def flags_in(self, report: str) -> list[str]:
        """Return the flags with which a report says to compile its source file."""
        return []

    def current_stream(self) -> int:
        """Return the stream that it launches on now, or 0 for the default. The guest calls this once it is imported."""
        return 0


FRAMEWORKS: list[Framework] = [importlib.import_module(f"{__name__}.{name}").FRAMEWORK for name in _FOLDERS]
BY_IMPORT = {name: each for each in FRAMEWORKS for name in each.packages}
RECORDED = [each for each in FRAMEWORKS if each.guest_file("recording")]
BY_SUFFIX = {suffix: each for each in FRAMEWORKS for suffix in each.source_suffixes}
SUFFIX_BY_SPELLING = {word: suffix for each in FRAMEWORKS for word, suffix in each.source_spellings.items()}
WRAPPER = any_of(each.wrapper for each in FRAMEWORKS)
# These import alike whatever the chip, and whatever else a script has imported and used.
STEADY_IMPORTS = frozenset({"numpy", *BY_IMPORT})
COMPILER_PACKAGES = STEADY_IMPORTS.union(_WITHOUT_A_FOLDER.split(), *(each.dependencies for each in FRAMEWORKS))
