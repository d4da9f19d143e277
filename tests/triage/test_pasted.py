"""How `add` reads a report, before it runs anything."""

import ast
import json

import pytest

from pytest_gpuregress.config.catalogue import Catalogue
from pytest_gpuregress.config.versions import Need
from pytest_gpuregress.errors import BadInput
from pytest_gpuregress.history.result import Result
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.triage.add.clues import Clues
from pytest_gpuregress.triage.add.drafts import read_file
from pytest_gpuregress.triage.add.misuse import misuse_in

PLAIN = "import os\nos.abort()"
FUNCTION = "import os\ndef f():\n    os.abort()\nf()"


def read(folder, text, name="bug.md"):
    (folder / name).write_bytes(text.encode())
    return read_file(folder / name, folder / "bug", folder / "corpus")


@pytest.mark.parametrize(
    ("text", "script"),
    [
        ("```python\r\nimport os\r\nos.abort()\r\n```", PLAIN),
        ("```import os\nos.abort()```\nThanks.", PLAIN),
        ("~~~\nimport os\nos.abort()", PLAIN),
        ("Run `import os\n\ndef f():\n\n    os.abort()\nf()` to see it.", FUNCTION),
        ("Run this:\n\n    import os\n    def f():\n        os.abort()\n\n    f()\n\nIt dies.", FUNCTION),
        ("Run this:\nimport os\ndef f():\n    os.abort()\n\nf()\nand it dies.", FUNCTION),
        ("```\n>>> import os\n>>> def f():\n...     os.abort()\n...\n>>> f()\nAborted\n```", FUNCTION),
        ("```\nIn [1]: import os\nIn [2]: def f():\n   ...:     os.abort()\nOut[2]: 1\nIn [3]: f()\n```", FUNCTION),
        ("```py\n!pip install x\n%%time\nimport os\n%timeit -n 3 os.abort()\n```", PLAIN),
        ("```py\nimport os\nos.abort()\nTraceback (most recent call last):\n  File\n```", PLAIN),
        ("```py\nimport os\ndef f():\n\xa0\xa0\xa0\xa0os.abort()\nf()\n```", FUNCTION),
        ("```py\nos.abort()\n```", PLAIN),
        ("```py\nimport os\ndisplay(os)\n```", "from builtins import print as display\nimport os\ndisplay(os)"),
        ("> ```py\n> import os\n> os.abort()\n> ```", PLAIN),
        ("<pre><code>import os\nos.abort(1 &lt; 2)\n</code></pre>", "import os\nos.abort(1 < 2)"),
        ("```py\nimport os\ndef f():\n    os.abort()\n```", FUNCTION),
        ("```py\ndef f():\n    os.abort()\n```\nThen:\n```py\nf()\n```", FUNCTION),
        ("```py\nimport os\n%timeit os.abort()\nir = '''\n%0 = add\n'''\n```", PLAIN + "\nir = '\\n%0 = add\\n'"),
        (
            "```py\nf(2)\n```\nwhere\n```py\nimport os as system\n@system.wrap\ndef f(n): pass\n```",
            "import os as system\n@system.wrap\ndef f(n): pass\nf(2)",
        ),
    ],
)
def test_the_forms_that_people_post(tmp_path, text, script):
    first = read(tmp_path, text).drafts[0]
    assert ast.dump(ast.parse(first.script.read_text())) == ast.dump(ast.parse(script))


def test_a_driver_is_tried_with_each_definition_and_with_earlier_settings(tmp_path):
    blocks = ["import os\nos.environ['A'] = '1'", "def f():\n    os.abort()", "def f():\n    os.sync()", "print(f())"]
    drafts = read(tmp_path, "".join(f"```py\n{each}\n```\n" for each in blocks)).drafts
    scripts = [each.script.read_text() for each in drafts if not each.is_set_up]
    assert all("os.environ['A']" in each for each in scripts)
    assert sorted("abort" in each for each in scripts if "print" in each) == [False, True]


def test_a_block_of_imports_is_only_set_up(tmp_path):
    drafts = read(tmp_path, "```py\nimport os, sys, time, math\n```\n```py\nos.abort()\n```").drafts
    assert ["abort" in each.script.read_text() for each in drafts if not each.is_set_up] == [True]


def test_a_notebook_is_one_script_with_its_text_and_outputs_as_the_report(tmp_path):
    cells = [
        {"cell_type": "markdown", "source": ["# It dies\n", "On a T4."]},
        {"cell_type": "code", "source": "%%bash\nls -l /", "outputs": [{"text": ["total 0\n"]}]},
        {"cell_type": "code", "source": ["!pip list\n", "import os"], "outputs": [{"data": {}}]},
        {"cell_type": "code", "source": "%%time\nos.abort()", "outputs": [{"ename": "KeyError", "evalue": "no pass"}]},
    ]
    pasted = read(tmp_path, json.dumps({"cells": cells}), "bug.ipynb")
    (draft,) = pasted.drafts
    assert ast.dump(ast.parse(draft.script.read_text())) == ast.dump(ast.parse(PLAIN))
    assert pasted.title == "It dies"
    assert Clues(pasted.prose).errors == ["KeyError: no pass"]


@pytest.mark.parametrize("text", ["import os", "[]", '{"cells": [{"source": 1}]}'])
def test_a_damaged_notebook_is_refused(tmp_path, text):
    with pytest.raises(BadInput, match="it is not a notebook"):
        read(tmp_path, text, "bug.ipynb")


IR = 'module attributes {ttg.target = "cuda:90"} {\n  tt.func @k() {\n  }\n}\n'


@pytest.mark.parametrize(
    ("text", "suffix", "args"),
    [
        (f"```\n{IR}```", ".ttir", []),
        (f"```\nsome output\n#b = #ttg.blocked<{{}}>\n{IR}Aborted\n```", ".ttgir", []),
        ("```cpp\ntemplate <int> struct tile;\n```\n```\nnvcc -std=c++17 a.cu\n```", ".cu", ["-std=c++17"]),
        ("```\nfunc.func @main() {\n  stablehlo.return\n}\n```", ".mlir", []),
        (
            "```c++\n#include <x>\n```\n```\n$ nvcc -std=c++20 -Ia --extended-lambda -arch=native a.cu && ./a\n```",
            ".cu",
            ["-std=c++20", "--extended-lambda"],
        ),
    ],
)
def test_source_in_a_report(tmp_path, text, suffix, args):
    (draft,) = read(tmp_path, text).drafts
    assert draft.script.suffix == suffix
    assert draft.args == args
    assert "Aborted" not in draft.script.read_text()


def test_ir_after_a_script_is_only_its_dump(tmp_path):
    drafts = read(tmp_path, f"```\n{IR}```\n```\n{PLAIN}\n```").drafts
    assert [each.is_a_guess for each in drafts] == [False, True]


@pytest.mark.parametrize("text", ["x" * (5 << 20), "```\nx\n```\n" * 101])
def test_a_report_past_a_limit_is_refused(tmp_path, text):
    with pytest.raises(BadInput, match="Give only the reproducer"):
        read(tmp_path, text)


@pytest.mark.parametrize(
    ("prose", "source", "chips"),
    [
        ("On an MI300X (gfx942)", "", ["mi300x"]),
        ("An RTX 5080 (Blackwell) fails, and an A100-SXM4 works", "", ["sm_120", "a100"]),
        ("ptxas --gpu-name=sm_90a", "", ["h100"]),
        ("Device 0 Compute Capability : 86", "", ["sm_86"]),
        ("on a TPU v5e-8", "", ["tpu-v5e"]),
        ("H100", 'GPUTarget("hip", "gfx1250", 32)', ["gfx1250"]),
        ("", IR, ["h100"]),
        ("", "assert torch.cuda.get_device_capability() >= (12, 0)", ["sm_120"]),
        ("It works fine on my T4, but aborts on the cluster.", "", []),
        ("It no longer works on a T4.", "", ["t4"]),
        ("https://example.invalid/a.cuh#L4", "", []),
        ("On a T4: error: atomics are only supported for sm_80 and up", "", ["t4"]),
        ("It is 7x slower in v4, with L2 cache, on cuda:0", "t4 = h100x", []),
    ],
)
def test_the_chips_of_a_report(prose, source, chips):
    assert [chip.name for chip in Clues(prose).chips(source, Catalogue())[0]] == chips


@pytest.mark.parametrize(
    ("prose", "needs", "release"),
    [
        ("My Triton version is 3.2.0.", ["triton"], ("triton", ["3.2.0"])),
        ("with Triton 3.6.0.", ["triton", "torch"], ("triton", ["3.6.0"])),
        ("PyTorch version: 2.9.0.dev2025+cu128\ntorchvision==0.24", ["triton", "torch"], ("torch", ["2.9.0"])),
        ("jax:    0.6.2\njaxlib: 0.6.1\nnumpy: 2.2", ["jax", "numpy"], ("jax", ["0.6.2"])),
        ("cupy-cuda12x==13.6.0", ["cupy"], ("cupy", ["13.6.0"])),
        ("Cuda compilation tools, release 13.0, V13.0.88", ["nvidia-cuda-nvcc"], ("nvidia-cuda-nvcc", ["13.0"])),
        ("It worked with triton 3.1.0, but triton 3.2.0 aborts.", ["triton"], ("triton", ["3.2.0"])),
        ("triton: 2.5 ms, and triton 1.3x", ["triton"], ("triton", [])),
    ],
)
def test_the_release_of_a_report(prose, needs, release):
    assert Clues(prose).main_package(list(map(Need.parse, needs))) == release


VAGUE = "RuntimeError: PassManager::run failed"


@pytest.mark.parametrize(
    ("prose", "signature", "is_quoted"),
    [
        ("python: /a/b.cpp:12: f(): Assertion `a == b && c' failed.", "Assertion `a == b && c' failed (pass P)", True),
        ("ValueError: no layout for (8, 128)", "ValueError: no layout for (16, 128)", True),
        ("ValueError: cannot lower the primitive cumsum", "ValueError: cannot lower the primitive cumprod", False),
        (
            "CompilationError: at 3:4:\n  x\n  ^\ncannot cast fp8 to int",
            "CompilationError: cannot cast fp8 to int",
            True,
        ),
        ("CompilationError: at 3:4:", "CompilationError: cannot cast fp8 to int", False),
        (VAGUE, "the operand does not dominate its use", True),
        (f"a.py:1:2: error: the layout is invalid\n{VAGUE}", "the operand does not dominate its use", False),
        ("Segmentation fault (core dumped)", "the operand does not dominate its use", False),
        ("Assertion `size == rank' failed.", "Assertion `count == width' failed", False),
    ],
)
def test_whether_a_failure_is_the_quoted_one(prose, signature, is_quoted):
    result = Result("a/b/c", Verdict.REGRESSED, outcome="error", signature=signature, log=f"{signature}\n{VAGUE}")
    assert Clues(prose).quotes(result) is is_quoted


@pytest.mark.parametrize(
    ("prose", "errors", "is_a_fault"),
    [
        ("It says `KeyError: no such pass` when I run it", ["KeyError: no such pass"], False),
        ("Internal error: a lost scope", ["Internal error: a lost scope"], False),
        ("Illegal instruction (core dumped)", ["Illegal instruction"], False),
        ("RuntimeError: an illegal instruction was met", ["RuntimeError: an illegal instruction was met"], True),
        ("It returns incorrect indices", ["wrong values"], False),
    ],
)
def test_what_a_report_complains_of(prose, errors, is_a_fault):
    assert Clues(prose).errors == errors
    assert Clues(prose).quotes_a_fault is is_a_fault


@pytest.mark.parametrize(
    ("signature", "is_a_slip"),
    [
        ("WarpCodegenKeyError: Referencing undefined symbol: scale", True),
        ("WarpCodegenKeyError: Referencing undefined symbol: out", False),
        ("WarpCodegenAttributeError: Error, `lenght` is not an attribute of 'out'", True),
        ("WarpCodegenError: Couldn't find function overload for 'sin' that matched inputs with types: []", True),
    ],
)
def test_slips_in_a_warp_kernel(tmp_path, signature, is_a_slip):
    (script := tmp_path / "bug.py").write_text("def kernel(out):\n    out[0] = scale")
    result = Result("a/b/c", Verdict.REGRESSED, outcome="error", signature=signature, log=signature)
    assert bool(misuse_in(result, script, is_unlike_report=False)) is is_a_slip
