"""The outputs are shortened from those of real releases."""

import random
import string

import pytest

from pytest_gpuregress.execute.observation import Observation, Raised
from pytest_gpuregress.execute.output import OutputScanner
from pytest_gpuregress.judge.signature import signature_of

PIPELINE = """
/a/bug.py:12:0: error: Failures have been detected while processing an MLIR pass pipeline
/a/bug.py:12:0: note: Pipeline failed while executing [`ConvertTritonGPUToLLVM` on 'builtin.module' operation]: x
"""
VAGUE = [("RuntimeError", "PassManager::run failed")]


@pytest.mark.parametrize(
    ("output", "ending", "signature"),
    [
        ("LLVM ERROR: mma16816 data type not supported\n", "SIGABRT", "LLVM ERROR: mma16816 data type not supported"),
        (
            "unimplemented code path\nUNREACHABLE executed at /project/lib/ElementwiseOpToLLVM.cpp:103!\n",
            "SIGABRT",
            "UNREACHABLE executed at ElementwiseOpToLLVM.cpp: unimplemented code path",
        ),
        (
            f"python: /project/Scan.cpp:158: void Add(Value): Assertion `n == values.size()' failed.{PIPELINE}",
            VAGUE,
            "Assertion `n == values.size()' failed (pass ConvertTritonGPUToLLVM)",
        ),
        (
            "python: /project/WS.cpp:73: void mlir::processCommit(OpBuilder &): Assertion `false' failed.\n",
            "SIGABRT",
            "Assertion `false' failed in processCommit",
        ),
        (
            f'loc("/a/bug.py":13:4): error: unsupported scan layout for %167{PIPELINE}',
            VAGUE,
            "unsupported scan layout for %* (pass ConvertTritonGPUToLLVM)",
        ),
        (
            "",
            [("JaxRuntimeError", "UNKNOWN: <unknown>:0: error: loc(\"concatenate.3.1\"): 'scf.if' op along an edge")],
            "JaxRuntimeError: 'scf.if' op along an edge",
        ),
        (
            "F1225 11:02:03.123456   4711 layout.h:320] Check failed: arr.size() >= rank (1 vs. 2)\n",
            "SIGABRT",
            "Check failed: arr.size() >= rank (1 vs. 2)",
        ),
        (
            "",
            [("PTXASError", "codegen error\nptxas /tmp/tmpldc8dqyi.ptx, line 47; error   : Arguments mismatch")],
            "PTXASError: Arguments mismatch",
        ),
        (
            "",
            [("CompilationError", "at 2:13:\ndef kernel():\n    f(48)\n    ^"), ("ValueError", "not a power of 2")],
            "ValueError: not a power of 2",
        ),
        (
            "",
            [
                ("InductorError", "LoweringException: KeyError: 'buf0'\n\nSet TORCHDYNAMO_VERBOSE=1 for more"),
                ("LoweringException", "KeyError: 'buf0'\n  target: aten.cat"),
                ("KeyError", "'buf0'"),
            ],
            "InductorError: KeyError: 'buf0'",
        ),
        (
            "",
            [
                ("TorchRuntimeError", "RuntimeError when making fake tensor call\n  Explanation: ..."),
                ("Unsupported", "RuntimeError when making fake tensor call\n  Explanation: ..."),
                ("RuntimeError", "Dynamo failed to run FX node with fake tensors: call_function"),
                ("RuntimeError", "Tensor on device cpu is not on the expected device cuda:0!"),
            ],
            "TorchRuntimeError: RuntimeError: Tensor on device cpu is not on the expected device cuda:0!",
        ),
        (
            "/a/bug.py:9: kernel: block: [0,0,0], thread: [31,0,0] Assertion `int32 overflow detected` failed.\n",
            [("AcceleratorError", "CUDA error: device-side assert triggered")],
            "Assertion `int32 overflow detected` failed",
        ),
        (
            "loc(\"k.py\":7:4): error: 'arith.extf' op bad operand\n",
            [("JaxRuntimeError", "INTERNAL: Failed to compile Triton kernel. Context: []")],
            "'arith.extf' op bad operand",
        ),
        ("a.c:1: error: harmless\n", [("KeyError", "1")], "KeyError: 1"),
        ("a.c:1: error: harmless\n", [("AssertionError", "")], "AssertionError in innermost"),
        ("", [("AssertionError", ""), ("JaxStackTraceBeforeTransformation", "x")], "AssertionError in innermost"),
        ("", [("LoweringError", "Exception while lowering eqn:\n  a = dot[\nmsg=not 2D")], "LoweringError: not 2D"),
        ("", [("OSError", "no /tmp/x1/k.so at 0x7f3a5c001230, line 7")], "OSError: no k.so at 0x*"),
        ("an error: not the cause\n", "SIGSEGV", "SIGSEGV"),
        ("ERROR: LoadError: DomainError: negative\nStacktrace:\n [1] sqrt(x)\n", [], "DomainError: negative"),
        (
            'Traceback (most recent call last):\n  File "a"\nx.Failed: k(1): warning: unused\nk(2): error: undefined\n',
            [],
            "Failed: undefined",
        ),
        (
            "",
            [("TypeError", 'Error while parsing function "k" at /a.py:6:\n  a * b\n;' * 2 + "Types differ")],
            "TypeError: Types differ",
        ),
        ("starting\nresults differ\n", [], "exit status 1: results differ"),
    ],
)
def test_the_signature_names_the_cause(output, ending, signature):
    assert signature_for(output, ending) == signature


def signature_for(output, ending):
    scanner = OutputScanner([])
    scanner.feed(output.encode())
    if isinstance(ending, str):
        seen = Observation(signal=ending, output=scanner.finish([]))
    else:
        raised = tuple(Raised((name,), message, "innermost") for name, message in ending)
        seen = Observation(exit=1, raised=raised, output=scanner.finish([]))
    return signature_of(seen)


FAULTS = [
    ("python: {path}/Scan.cpp:{line}: void f(): Assertion `{cause}' failed.\n", "SIGABRT"),
    ("{cause}\nUNREACHABLE executed at {path}/Dot.cpp:{line}!\n", "SIGABRT"),
    ("F1225 10:00:{line} {pid} mosaic.cc:{line}] Check failed: {cause} at {address}\n", "SIGABRT"),
    ('loc("{path}/bug.py":{line}:7): error: {cause} of %{line}\n', VAGUE),
    ("{path}/k.cu({line}): error: {cause}\n", []),
    ("", [("OSError", "{cause} in {path}/tmp{word}/k.so, line {line}, at {address}, process {pid}")]),
]


@pytest.mark.parametrize("seed", range(20))
def test_a_signature_depends_on_the_cause_and_not_on_the_machine(seed):
    chance = random.Random(seed)

    def word():
        return "".join(chance.choices(string.ascii_lowercase + "_", k=8))

    def on_some_machine(output, ending, cause):
        facts = {"cause": cause, "word": word(), "line": chance.randint(1, 9999), "pid": chance.randint(10**6, 10**7)}
        facts["path"] = "".join(f"/{word()}{chance.choice(['', '-3.1', '.d'])}" for _ in range(chance.randint(1, 5)))
        facts["address"] = hex(chance.getrandbits(47) | 1 << 40)
        chatter = "".join(f"\x1b[1m{word()}\x1b[0m\r\n" for _ in range(chance.choice([0, 3, 5000])))
        if not isinstance(ending, str):
            ending = [(name, message.format(**facts)) for name, message in ending]
        return signature_for(chatter + output.format(**facts), ending)

    for output, ending in FAULTS:
        cause = f"{word()} is not {word()}"
        signature = on_some_machine(output, ending, cause)
        assert cause in signature
        assert on_some_machine(output, ending, cause) == signature != on_some_machine(output, ending, word())


@pytest.mark.parametrize("seed", range(20))
def test_any_output_gives_one_short_printable_line(seed):
    chance = random.Random(seed)
    scraps = [
        "error: ",
        "LLVM ERROR: ",
        "Assertion `",
        "' failed",
        "\n",
        "\r",
        "\0",
        "\x1b[",
        "\t",
        "\u2028",
        "é",
        "x" * 300,
    ]
    for _ in range(25):
        signature = signature_for(
            "".join(chance.choices(scraps, k=30)), chance.choice(["SIGABRT", "SIGSEGV", [], VAGUE])
        )
        assert 0 < len(signature) <= 240
        assert signature.isprintable()


SCRIPTS = {
    "raise RuntimeError(f'took {noise} s, 1 try')": "RuntimeError: took * s, 1 try",
    "assert noise < 0, f'off by {noise:.3e} in {count} of 64'": "AssertionError: off by * in * of 64",
    "assert noise < 0, f'{noise:.1f}x slower'": "AssertionError: *x slower",
    "assert count < 0": "AssertionError in <module> at `assert count < 0`",
    "assert (count>100  )": "AssertionError in <module> at `assert count > 100`",
    "assert count < 0, [noise, noise]": "AssertionError: [*] at `assert count < 0`",
    "def check(x): assert x < 0\ncheck(count)": "AssertionError in check at `assert x < 0` from `check(count)`",
    "raise KeyError(1)": "KeyError: 1",
    "import tempfile; raise OSError('no ' + tempfile.mkdtemp(prefix='build_'))": "OSError: no build_*",
    "raise SystemExit(f'{count} values differ')": "exit status 1: * values differ",
    # A library's whole numbers are shapes and widths, so they stay.
    "import struct; struct.unpack('q', b'')": "error: unpack requires a buffer of 8 bytes",
}


def test_a_script_s_signature_has_no_varying_number_and_tells_bare_checks_apart(project):
    head = "import random\nnoise, count = random.random(), random.randrange(1, 50)\n"
    project.cases(**{f"case{number}": head + script for number, script in enumerate(SCRIPTS)})
    results = {result["case"]: result for result in project.run().results.values()}
    assert {script: results[f"case{number}"]["signature"] for number, script in enumerate(SCRIPTS)} == SCRIPTS


def test_a_rule_that_quotes_a_number_or_a_bare_check_keeps_its_meaning(project):
    project.cases(
        number=("assert 0, f'off by {1 / 4}'", {"expect": {"match": "AssertionError: off by 0.25"}}),
        other=("assert 0, f'off by {1 / 2}'", {"expect": {"match": "AssertionError: off by 0.25"}}),
        bare=("assert 0", {"expect": {"regex": "^AssertionError in <module>$"}}),
        source=("BUG = 0\nassert BUG", {"expect": {"match": "BUG"}}),
    )
    assert project.run().verdicts == {"number": "known", "other": "changed", "bare": "known", "source": "changed"}
