import ast
import json
import signal

import pytest

from pytest_gpuregress.frameworks import BY_IMPORT
from pytest_gpuregress.triage.explore.changes import by_kind, remedies, standalone
from pytest_gpuregress.triage.syntax import applied

TRITON = BY_IMPORT["triton"].variations
SCRIPT = """
N = 64
for _ in range(2):
    pass

@triton.jit
def kernel(x):
    for _ in range(3):
        tl.store(x, tl.sum(tl.load(x), 0).to(tl.float8e5))

kernel[1](tensor(N, "float8_e5m2"), num_warps=8)
"""


def changed(vendor="nvidia"):
    tree = ast.parse(SCRIPT)
    return {each.words: applied(tree, each.edit) for kind in by_kind(tree, TRITON, vendor).values() for each in kind}


@pytest.mark.parametrize(
    ("words", "parts"),
    [
        ("num_warps=2", ["'float8_e5m2'), num_warps=2)"]),
        ("num_stages=1", ["num_warps=8, num_stages=1)"]),
        ("flatten=True in tl.range", ["in tl.range(3, flatten=True)", "in range(2):"]),
        ("N=16", ["N = 16"]),
        ("float8e4nv for float8e5", ["tl.float8e4nv", "'float8_e4m3fn'"]),
        ("max for sum", ["tl.max(tl.load(x), 0)"]),
        ("1 in sum(...)", ["tl.sum(tl.load(x), 1)"]),
        ("tl.sort(...)", ["tl.sort(tl.load(x))"]),
    ],
)
def test_changes(words, parts):
    assert [part for part in parts if part not in changed()[words]] == []


def test_an_option_is_given_only_to_its_own_vendor():
    assert "kpack=2" in changed("amd").keys() - changed("nvidia").keys()
    assert "num_ctas=2" in changed("nvidia").keys() - changed("amd").keys()


def test_a_remedy_keeps_what_is_computed_and_launch_options_come_first():
    words = [each.words for each in remedies(ast.parse(SCRIPT), TRITON, "nvidia")]
    assert words[0] == "num_stages=1"
    assert words.index("num_warps=16") < words.index("N=16") < words.index("float32 for float8e5")
    assert {"max for sum", "1 in sum(...)", "tl.sort(...)"}.isdisjoint(words)


@pytest.mark.parametrize(
    ("source", "args", "env", "printed"),
    [
        ('import sys\nprint("-a" in sys.argv, "-b" in sys.argv, "-b" not in sys.argv)', ["-a"], {}, "True False True"),
        ("import sys\nprint(sys.argv[1:])", ["it's"], {}, '["it\'s"]'),
        ('"Doc."\nfrom __future__ import annotations\nimport os\nprint(os.environ["A"])', [], {"A": "1 '"}, "1 '"),
    ],
)
def test_a_finding_needs_no_arguments_or_variables(project, source, args, env, printed):
    script = project.write("alone.py", standalone(source, args, env))
    assert project.call("python", script).output.strip() == printed


def test_a_corpus_with_nothing_to_vary_is_refused(project):
    project.cases(plain="raise KeyError")
    run = project.call("gpuregress", "explore")
    assert run.status == 4
    assert "there is nothing to explore" in run.output


def explore(project, kind, *arguments):
    """Interrupt an exploration after its first finding of this kind, and return all its findings."""
    project.use_real_releases()
    process = project.start(
        "bash", "-c", 'exec gpuregress explore --json --time 10m "$@" > found.json', "-", *arguments
    )
    lines = []
    for line in process.stdout:
        lines.append(line)
        if line.startswith(f"{kind}  "):
            process.send_signal(signal.SIGINT)
            break
    assert process.wait() == 2, "".join(lines)
    return json.loads((project.root / "found.json").read_text())


@pytest.mark.releases
def test_a_work_around_is_kept_at_ctrl_c_and_passes_as_the_control(project):
    places = ["--toolchain", "triton-3.1.0", "--hardware", "h100"]
    found = explore(project, "work-around", "triton-4922-bitpacked-dot", *places, "--hardware", "t4")[0]
    assert found["kind"] == "work-around"
    assert found["change"] == "num_stages=1"
    assert found["signature"] == "LLVM ERROR: mma16816 data type not supported"
    assert found["hardware"] == ["h100"]
    assert found["spared"] == ["t4"]
    entry = {"needs": "triton", "hardware": "h100", "stage": "compile"}
    project.cases(control=((project.root / found["script"]).read_text(), entry))
    assert project.run(*places).only["verdict"] == "ok"


@pytest.mark.releases
def test_a_work_around_is_not_listed_for_a_chip_on_which_it_fails_too(project):
    chips = [f"--hardware={chip}" for chip in ("h100", "a100", "v100")]
    found = explore(project, "work-around", "triton-6157-batched-dot-ieee", "--toolchain=triton-3.1.0", *chips)[0]
    assert (found["change"], sorted(found["hardware"])) == ("input_precision='tf32'", ["a100", "h100"])


TWO_KERNELS = """
import triton
import triton.language as tl
from pytest_gpuregress.kit import tensor

@triton.jit
def clear(x):
    tl.store(x, 0.0)

@triton.jit
def square(x):
    tl.store(x, tl.load(x) * tl.load(x))

N = 64
clear[1,](tensor(1))
if N > 32:
    square[1,](tensor(1, "float8_e5m2"))
"""


@pytest.mark.releases
def test_a_size_that_only_skips_the_failing_launch_is_no_work_around(project):
    project.cases(sized=(TWO_KERNELS, {"needs": "triton", "hardware": "h100", "stage": "compile"}))
    found = explore(project, "work-around", "--toolchain=triton-3.6.0", "--hardware=h100")[0]
    assert found["change"] == "float32 for float8e5"


LAUNCH = """
import triton
import triton.language as tl
from pytest_gpuregress.kit import tensor

@triton.jit
def kernel(x):
    {}

kernel[1,](tensor(1, "float8_e5m2"))
"""
MISALIGNED = """
from triton.tools.tensor_descriptor import TensorDescriptor
from pytest_gpuregress.kit import tensor

TensorDescriptor.from_tensor(tensor((1, 1)), [1, 1])
"""


@pytest.mark.releases
def test_refusals_and_a_cases_right_message_are_no_findings(project):
    entry = {"needs": "triton", "hardware": "h100", "stage": "compile"}
    project.cases(
        checked_on_the_host=(MISALIGNED, entry),
        invalid=(LAUNCH.format("tl.atomic_cas(x.to(tl.pointer_type(tl.int32)), 1.0, 1.0)"), entry),
        meant=(LAUNCH.format("tl.store(x, tl.load(x) * tl.load(x))"), entry | {"correct": {"match": "'llvm.fmul' op"}}),
        unknown=(LAUNCH.format("tl.store(x, tl.load(x) - tl.load(x))"), entry),
    )
    findings = explore(project, "new", "--toolchain", "triton-3.6.0", "--hardware", "h100")
    found = next(each for each in findings if each["kind"] == "new")
    assert (found["case"], found["change"], found["finished"]) == ("unknown", "", True)
    assert found["signature"].startswith("'llvm.fsub' op operand")
