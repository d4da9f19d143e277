import os

from cells import each_cell, import_ahead, run_here

import_ahead(is_warmed="WARMED" in os.environ)


@each_cell
def test(cell):
    assert run_here(cell) == 0
