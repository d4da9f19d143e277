"""Reads an edited index back before it is written."""

import os

from pytest_gpuregress.errors import BadInput, Mistakes, Place, bad
from pytest_gpuregress.hardware.catalogue import Catalogue
from pytest_gpuregress.spec.case import Case
from pytest_gpuregress.spec.index import read_index
from pytest_gpuregress.triage.editing import Editor


def cases_after(editor: Editor, catalogue: Catalogue) -> dict[str, Case]:
    """By name."""
    draft, mistakes = editor.file.with_name(f".draft-{os.getpid()}.yaml"), Mistakes()
    try:
        editor.write(draft)
        cases = read_index(draft, catalogue, mistakes)
    finally:
        draft.unlink(missing_ok=True)
    if mistakes:
        raise unsafe(editor, mistakes[0].cause)
    return {case.name: case for case in cases}


def unsafe(editor: Editor, cause: str) -> BadInput:
    return bad(
        f"left as it was, since the edit would go wrong: {cause}", "Make this change by hand.", Place(editor.file)
    )
