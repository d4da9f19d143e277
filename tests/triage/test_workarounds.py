import re

SOURCE = """
# Works round lib-1-old.
# https://github.com/Some/Lib/issues/2#issuecomment-3
x = 1  # some/lib#22 and lib-1-older are others; so is the word open
@pytest.mark.known_bug("open")
# lib-4-other
# lib-5-clearer
"""


def test_what_can_go(project):
    def case(when, **keys):
        return "", {"needs": "lib>=3.0", "expect": {"when": when, "match": "x"}, **keys}

    cases = {"lib-1-old": case({"lib": "<3.2"}), "lib-4-other": case({"nvrtc": "<12"}), "open": case({})}
    linked = case({"lib": "3.2"}, issue="https://github.com/some/lib/issues/2")
    project.cases(**cases, linked=linked, **{"lib-5-clearer": case({"lib": "<3.1"}, correct={"raises": "ValueError"})})
    project.write("src/code.py", SOURCE)
    project.write(".venv/code.py", SOURCE)
    project.write("pyproject.toml", "[project]\ndependencies = ['lib>=3.2,<4']")

    def standings(*words):
        output = project.call("gpuregress", "workarounds", *words).output
        return {int(line): word for word, line in re.findall(r"^(\w+ \w+) +\S+code.py:(\d)", output, re.MULTILINE)}

    assert standings() == {1: "can go", 2: "still needed", 4: "still needed", 5: "cannot tell", 6: "still needed"}
    assert standings("--oldest", "lib=3.3", "--oldest=nvrtc=12") == {
        1: "can go",
        2: "can go",
        4: "still needed",
        5: "can go",
        6: "still needed",
    }
    assert standings("--oldest", "lib=3.1.9")[1] == "still needed"
    assert project.call("gpuregress", "workarounds", "--oldest", "lib").status == 4
