"""A package of our own, under the name of a heavy one, tells how often it is imported."""

import pytest

COUNTING = "import os\nSETTING = os.environ.get('SETTING')\nopen(os.environ['IMPORTS'], 'a').write('.')\n"


@pytest.fixture
def imports(project):
    project.env |= {"PYTHONPATH": "site", "IMPORTS": str(project.root / "imports")}
    return lambda: len((project.root / "imports").read_text())


@pytest.mark.parametrize(
    ("side_effect", "isolation", "count"),
    [
        ("", "fork", 1),
        ("", "fresh", 3),
        ("device = open('/dev/full')", "fork", 1 + 3),
        ("import threading; threading.Thread(target=threading.Event().wait, daemon=True).start()", "fork", 1 + 3),
    ],
)
def test_one_import_serves_all_cells_where_that_is_safe(project, imports, side_effect, isolation, count):
    project.write("site/loopy.py", COUNTING + side_effect)
    project.cases(**dict.fromkeys("abc", "import loopy; assert not hasattr(loopy, 'used'); loopy.used = 1"))
    assert project.run("--isolation", isolation).verdicts == dict.fromkeys("abc", "ok")
    assert imports() == count


def test_settings_made_before_the_import_are_seen(project, imports):
    project.write("site/loopy.py", COUNTING + "print('greeting')")
    project.write("corpus/prelude.py", "import os; os.environ.update(SETTING='helper')")
    project.cases(
        by_script="import os; os.environ['SETTING'] = 'script'; import loopy; assert loopy.SETTING == 'script'",
        by_alias="import os; env = os.environ; env['SETTING'] = 'alias'; import loopy; assert loopy.SETTING == 'alias'",
        by_helper="import prelude, loopy; assert loopy.SETTING == 'helper'",
        by_index=("import loopy; assert loopy.SETTING == 'index'", {"env": {"SETTING": "index"}}),
        greeted=("import loopy; assert not loopy.SETTING", {"correct": {"outcome": "pass", "match": "greeting"}}),
    )
    assert {(each["verdict"], each["attempts"]) for each in project.run().results.values()} == {("ok", 1)}


def test_a_file_that_hides_a_module_does_so_in_every_cell(project, imports):
    project.write("site/loopy.py", "import colorsys")
    project.write("corpus/colorsys.py", "HIDDEN = True")
    project.cases(case="import loopy; assert loopy.colorsys.HIDDEN")
    assert project.run().only["verdict"] == "ok"


def test_a_cell_gets_the_heap_as_it_was_and_no_larger(project, imports):
    project.write(
        "site/loopy.py",
        """
        import mmap
        dense = bytearray(b"x" * 2**24)
        sparse = mmap.mmap(-1, 2**29, mmap.MAP_PRIVATE)
        sparse[:: 2**21] = b"x" * 2**8
        """,
    )
    script = "import loopy; assert loopy.dense.count(b'x') == 2**24; loopy.dense[::99] = bytes(169467)"
    project.cases(**dict.fromkeys("abc", (script, {"memory": "200MB"})))
    assert [(each["verdict"], each["attempts"]) for each in project.run().results.values()] == [("ok", 1)] * 3


def test_news_is_confirmed_in_fresh_interpreters(project, imports):
    project.write("site/loopy.py", COUNTING)
    project.cases(fixed=("import loopy", {"expect": {"match": "BUG"}}))
    assert project.run().only["verdict"] == "fixed"
    assert imports() == 10


def test_a_killed_server_is_replaced(project):
    server = "int(open(f'/proc/{os.getppid()}/stat').read().split()[3])"
    project.cases(killer=f"import os; os.kill({server}, 9)", a="", b="")
    assert set(project.run("-j", "1").verdicts.values()) == {"ok"}
    project.assert_nothing_left()
