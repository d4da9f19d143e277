import pytest

pytestmark = pytest.mark.releases

ABORTS = """
def test_sums(x):
    kernels.row_sums[(1,)](x, x, 3, 128)
"""
EVERY_KIND_OF_TEST = """
import unittest
import numpy as np

def guarded(x, n):
    assert n != 3
    kernels.forward[(1,)](x, n)
def differ(got):
    raise ValueError("they differ")

@pytest.mark.parametrize("n", [16, 32, 64])
@pytest.mark.parametrize("dtype", ["float16", "float32"])
def test_checks(n, dtype):
    kernels.forward[(1,)](tensor(n, dtype), n)
    assert False
    np.testing.assert_equal(1, 2)
    [differ(each) for each in (1, 2)]
    try:
        assert False
    except KeyError:
        pass
    with pytest.raises(KeyError):
        pass
    pytest.fail("no")
    assert 1 / 0.0 < 1
    kernels.backward[(1,)](tensor(n, dtype), n)

def test_a_refusal_that_is_tested_for(x):
    with pytest.raises(triton.CompilationError):
        kernels.backward[(1,)](x, 4096)

def test_what_follows_an_expected_error_is_not_launched(x):
    with pytest.raises(AssertionError):
        guarded(x, 3)

def test_aborts():
    os.abort()

def test_hangs():
    time.sleep(600)

def require_another_chip():
    raise unittest.SkipTest("not today")

def test_skips(x):
    require_another_chip()
    kernels.forward[(1,)](x, 3)

def test_tuned():
    kernels.tuned(16, 1024)(kernels.product)[(1,)](tensor(16, "float16"), 64)
"""


def test_each_kernel_is_a_cell_and_no_test_costs_more_than_itself(library):
    library.tests(EVERY_KIND_OF_TEST + ABORTS)
    library.write("tests/test_optional.py", "import no_such_package")
    library.write("pytest.ini", "[pytest]\naddopts = -x -p no:cacheprovider -W error")
    library.suite(timeout=15, launches=2, hardware="l4")
    run = library.run("--jobs=2")
    kernels = {"ours[forward]": "ok", "ours[backward]": "ok", "ours[product]": "ok", "ours[row_sums]": "regressed"}
    assert run.verdicts == {"ours": "ok", **kernels}, run.output
    assert run.status == 1

    suite = run.results["ours/t/l4"]
    assert suite["coverage"] == {"tests": 13, "reached": 9, "kernels": 4}
    assert sorted(cause.partition(":")[0] for cause in suite["stopped"]) == [
        "an import is missing",
        "it ended its process",
        "it took more than 15 s",
        "skipped",
    ]
    launches = {result["variant"]: result["launches"] for result in run.results.values()}
    assert [each["config"] for each in launches["forward"]] == ["float16, N=64", "float32, N=64"]
    assert [each["config"] for each in launches["backward"] if each.get("dropped")] == ["float32, N=4096"]
    assert [each.get("refusal", "")[:14] for each in launches["product"]] == ["OutOfResources", ""]
    assert "oldUpdate->getNumOperands() == 2" in run.results["ours[row_sums]/t/l4"]["signature"]
    for words in (
        "from tests/test_it.py::test_sums",
        "capture   gpuregress capture 'ours[row_sums]/t/l4'",
        "9 of 13 tests reached a kernel. The project skipped 1.",
        "Launches: 7 tried (2 refused, and dropped or got round), 9 left out.",
        "No values were checked.",
    ):
        assert words in run.output
    library.assert_nothing_left()


def test_a_refusal_that_nothing_handles_fails_its_kernel(library):
    library.tests("""
def test_none_fits():
    kernels.tuned(1024, 2048)(kernels.product)[(1,)](tensor(16, "float16"), 64)

def test_that_handles_it(x):
    with pytest.raises(triton.CompilationError):
        kernels.backward[(1,)](x, 4096)

def test_that_does_not(x):
    kernels.backward[(1,)](x, 4096)

def helper(x):
    y = helpers.agree(1, 2)
    kernels.row_sums[(1,)](y, y, 3, 128)

def test_whose_helper_is_cut_short(x):
    helper(x)

def test_that_the_library_refuses():
    helpers.must_be_even(1)

def test_falls_back(x):
    try:
        kernels.forward[(1,)](x, 3)
    except triton.CompilationError:
        kernels.forward[(1,)](x, 4)
""")
    run = library.call("gpuregress", "sweep", "tests", "--hardware=l4", "--launches=1")
    kernels = {"sweep[product]": "regressed", "sweep[backward]": "regressed", "sweep[forward]": "ok"}
    assert run.verdicts == {"sweep": "ok", **kernels}, run.output
    assert run.results["sweep[forward]/t/l4"]["kernels"][0]["hash"]
    assert sum(run.results["sweep/t/l4"]["stopped"].values()) == 2


def test_from_a_failure_to_a_rule_and_on_to_a_quiet_run_that_compiles_nothing(library):
    failing = ABORTS + "def test_too_long(x): kernels.backward[(1,)](x, 4096)\n"
    library.tests(failing + "def test_forward(x): kernels.forward[(1,)](x, 16)")
    library.suite()
    assert library.run().status == 1
    assert library.call("gpuregress", "accept", "--regressions").status == 0

    known = library.call("pytest", "corpus", "--gpuregress-toolchain=t", "-n2")
    quiet = {"ours": "ok", "ours[backward]": "known", "ours[row_sums]": "known"}
    assert known.verdicts == quiet | {"ours[forward]": "ok"}, known.output
    again = library.run("--shard=1/1")
    assert again.verdicts == known.verdicts
    assert [result["coverage"]["reused"] for result in again.results.values() if result["variant"]] == [1, 1, 1]

    helpers = library.root / "tiny/helpers.py"
    helpers.write_text(helpers.read_text().replace("x * FACTOR", "x * FAKTOR"))
    assert library.run("ours[forward]").verdicts == {"ours[forward]": "regressed"}

    library.tests(failing)
    lost = library.run()
    assert lost.verdicts == quiet
    assert "the last run reached these kernels, and this one did not: forward" in lost.output


@pytest.mark.parametrize(
    ("file", "text", "verdict", "words"),
    [
        ("tiny/__init__.py", "from triton import ops", "regressed", "cannot import name 'ops'"),
        ("tiny/__init__.py", "import os\nos.sep[1]", "regressed", 'tiny/__init__.py", line 2'),
        ("tests/conftest.py", "import triton.ops", "regressed", "No module named 'triton.ops'"),
        ("tiny/__init__.py", "raise RuntimeError('No GPU was detected')", "broken", "the virtual target falls short"),
        ("tests/test_it.py", "def test_nothing(): pass", "broken", "no test reached a kernel"),
        ("pytest.ini", "[pytest]\naddopts = --no-such-flag", "broken", "--no-such-flag"),
    ],
)
def test_a_suite_that_reaches_no_kernel_is_never_ok(library, file, text, verdict, words):
    library.tests(ABORTS)
    library.write(file, text)
    run = library.call("gpuregress", "sweep", "--hardware=h100", "--jobs=1")
    assert run.verdicts == {"sweep": verdict}, run.output
    assert words in run.output


def test_a_chip_that_the_compiler_does_not_serve_is_skipped(library):
    library.tests(ABORTS)
    run = library.call("gpuregress", "sweep", "--hardware=tpu-v6e", "--jobs=1")
    assert run.only["reason"] == "triton has no virtual target for tpu-v6e"
    assert run.verdicts == {"sweep": "skipped"}


def test_at_stage_run_the_tests_run_as_they_are(project):
    project.write("tests/test_a.py", "def test_same(): pass\ndef test_wrong(): assert 1 == 2")
    project.write("tests/test_b.py", "import pytest\ndef test_same(): pytest.skip('no')")
    project.write("corpus/index.yaml", "cases: {ours: {tests: ../tests, stage: run}}")
    run = project.run()
    assert run.verdicts == {
        "ours": "ok",
        "ours[tests.test_a.test_same]": "ok",
        "ours[tests.test_b.test_same]": "skipped",
        "ours[test_wrong]": "regressed",
    }, run.output
    assert run.results["ours[test_wrong]/current/cpu"]["outcome"] == "wrong"


def test_pytest_records_no_suite_that_it_has_deselected(project):
    project.write("tests/test_a.py", "def test_mine(): pass")
    project.write("corpus/index.yaml", "cases: {ours: {tests: ../tests}}")
    assert "Recording" in project.call("pytest").output
    assert "Recording" not in project.call("pytest", "-k", "test_a").output


WAYS_TO_HIDE = """
import enum
import triton.language as tl

@triton.autotune([triton.Config({}, num_warps=warps) for warps in (1, 2)], key=[])
@triton.heuristics({"N": lambda arguments: arguments["n"]})
@triton.jit
def by_heuristic(x, n, N: tl.constexpr):
    tl.static_assert(N < 64)

@triton.jit
def swallowed(x, N: tl.constexpr):
    tl.arange(0, N)

@triton.jit
def fast(x, N: tl.constexpr):
    tl.arange(0, N)

@triton.jit
def slow(x, N: tl.constexpr):
    tl.arange(0, N + 2)

@triton.jit
def slipped(x):
    pass

@triton.jit
def by_mode(x, MODE: tl.constexpr):
    tl.static_assert(MODE == "a")

@triton.jit
def by_variable(x):
    tl.dot(tl.zeros((16, 16), tl.float32), tl.zeros((16, 16), tl.float32))

@triton.jit
def undefined(x):
    return nowhere

def test_a_heuristic(x):
    for n in (32, 128):
        by_heuristic[(1,)](x, n)

def test_a_factory(x):
    for factor in (helpers.scaled, undefined):
        helpers.scale_by(factor)[(1,)](x)

@pytest.mark.parametrize("thing", [object()], ids=repr)
def test_a_refusal_that_is_caught_and_still_fails_the_test(x, thing):
    try:
        worked = swallowed[(1,)](x, 3)
    except triton.CompilationError:
        worked = None
    assert worked is not None

def test_a_fall_back_to_another_kernel(x):
    try:
        fast[(1,)](x, 3)
    except triton.CompilationError:
        slow[(1,)](x, 3)

def test_a_surplus_argument(x):
    slipped[(1,)](x, 1)

def test_an_enum(x):
    by_mode[(1,)](x, enum.Enum("Mode", {"A": "a"}).A)

def test_a_variable(x, monkeypatch):
    monkeypatch.setenv("TRITON_F32_DEFAULT", "nonsense")
    by_variable[(1,)](x)
"""


def test_a_launch_that_would_fail_in_its_test_is_never_ok(library):
    library.tests(WAYS_TO_HIDE)
    run = library.call("gpuregress", "sweep", "tests", "--hardware=h100", "--jobs=2")
    kernels = ("by_heuristic", "scale", "swallowed", "fast", "slipped", "by_mode", "by_variable")
    assert run.verdicts == {"sweep": "ok"} | {f"sweep[{name}]": "regressed" for name in kernels}, run.output
    assert run.results["sweep/t/h100"]["coverage"] == {"tests": 7, "reached": 7, "kernels": 7}


def test_a_launch_is_confirmed_with_the_settings_that_other_tests_left(library):
    library.tests("os.environ['TRITON_F32_DEFAULT'] = 'ieee'", "first")
    library.tests("def test_long(x):\n    kernels.backward[(1,)](x, 4096)")
    library.suite()
    assert library.run().results["ours[backward]/t/h100"]["verdict"] == "regressed"


KEPT_KERNEL = """
import triton.language as tl

@tl.constexpr
def wide(dtype):
    return tl.float32

@triton.jit
def widened(value):
    return value.to(wide(value.dtype))

@triton.jit
def widen(x):
    tl.store(x, widened(tl.load(x)))

kept = []

def test_first(x):
    kept.append(widen[(1,)](x))

def test_second(x):
    kept[0][(1, 1, 1)](x)
"""


def test_a_kernel_may_call_a_constant_function_and_be_kept_for_later_tests(library):
    library.tests(KEPT_KERNEL)
    library.suite()
    run = library.run("--jobs=1")
    assert run.verdicts == {"ours": "ok", "ours[widen]": "ok"}, run.output
    assert "2 of 2 tests reached a kernel" in run.output
