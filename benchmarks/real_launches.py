"""A pytest plugin that notes what Triton compiles, in the file that COMPILED names. It uses none of our recording.

Copy this file beside the library's package, and give `-p real_launches` to a plain pytest on the chip.
"""

import contextlib
import hashlib
import json
import os
import runpy

# A cubin's line numbers would name its source file, and Inductor's workers would compile unseen.
os.environ.update(TRITON_DISABLE_LINE_INFO="1", TORCHINDUCTOR_COMPILE_THREADS="1")

import triton

compile_source = triton.compile
skipping = False


class Skipped(Exception):
    pass


def compile_and_note(source, target=None, options=None, **more):
    constants = {str(place): getattr(value, "__name__", str(value)) for place, value in source.constants.items()}
    hints = {str(place): hint for place, hint in source.attrs.items() if hint}
    settings = {name: options.get(name) for name in ("num_warps", "num_stages", "num_ctas", "maxnreg")}
    note = {"launch": json.dumps([source.name, source.signature, constants, hints, settings], sort_keys=True)}
    try:
        if skipping:
            raise Skipped
        kernel = compile_source(source, target, options, **more)
    except Exception:
        write(note)
        raise
    write(note | {"cubin": hashlib.sha256(kernel.kernel).hexdigest()})
    return kernel


def write(note):
    with open(os.environ["COMPILED"], "a") as file:
        print(json.dumps(note), file=file)


def note_scripts(files, *, compiling):
    """Make the launch of each captured script. Only its kind is noted, unless `compiling` is set."""
    global skipping
    skipping = not compiling
    for file in files:
        with contextlib.suppress(Skipped, triton.OutOfResources):
            runpy.run_path(file)


triton.compile = triton.compiler.compile = compile_and_note
