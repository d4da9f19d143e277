import pytest

from pytest_gpuregress.triage.index_editor import Editor, Quoted, flow


@pytest.mark.parametrize(
    ("before", "edit", "after"),
    [
        ("a: 1  # why\nb: 2\n", ("set", [], "a", "x"), "a: x  # why\nb: 2\n"),
        ("a: 1  # why\n# end\n", ("set", [], "b", "x"), "a: 1  # why\nb: x\n# end\n"),
        ("A: 1\n", ("set", [], "a", "x"), "a: x\n"),
        ("a: {b: 1}\n", ("set", ["a"], "c", ["x"]), "a: {b: 1, c: [x]}\n"),
        ("a: {}\n", ("set", ["a"], "b", "x"), "a: {b: x}\n"),
        ("cases: {}\nb: 1\n", ("set", ["cases"], "a", {"b": "x"}), "cases:\n  a:\n    b: x\nb: 1\n"),
        ("a:\n    b: 1\n", ("set", ["a"], "c", [{"d": "x"}]), "a:\n    b: 1\n    c:\n      - {d: x}\n"),
        ("a: &one [1]\nb: *one\n", ("set", [], "b", ["x"]), "a: &one [1]\nb: [x]\n"),
        ("a: 1\r\n", ("set", [], "b", "x"), "a: 1\r\nb: x\r\n"),
        ("\ufeffa: 1", ("set", [], "b", "x"), "\ufeffa: 1\nb: x"),
        ("a: [1, 2]\n", ("insert", ["a"], 1, ["x"]), "a: [1, x, 2]\n"),
        ("a:\n  # first\n  - 1\n", ("insert", ["a"], 0, ["x"]), "a:\n  - x\n  # first\n  - 1\n"),
        ("a: [1, 2]\n", ("remove", ["a"], 0), "a: [2]\n"),
        ("a:\n- b: 1\n  c: 2  # gone\n- 3\n", ("remove", ["a"], 0), "a:\n- 3\n"),
    ],
)
def test_an_edit_changes_only_what_it_must(tmp_path, before, edit, after):
    file = tmp_path / "index.yaml"
    file.write_bytes(before.encode())
    editor, (method, *arguments) = Editor(file), edit
    editor.apply(iter([getattr(editor, method)(*arguments)]))
    editor.save()
    assert file.read_bytes().decode() == after


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ("plain words", "plain words"),
        ("no", '"no"'),
        ("3.10", '"3.10"'),
        ("operand #0", '"operand #0"'),
        ("a: b", '"a: b"'),
        (Quoted("word"), '"word"'),
        ({"a": ["b", True]}, "{a: [b, true]}"),
    ],
)
def test_text_is_quoted_where_yaml_would_misread_it(value, text):
    assert flow(value) == text
