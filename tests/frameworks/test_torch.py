"""Scripts written for torch on "cuda", on a real CPU build of torch."""

import json
import os

import pytest

pytestmark = pytest.mark.releases

# PyPI has only the CUDA build, of several GB. The CPU build comes from wherever pip is set to find it.
TOOLCHAIN = {"pip": ["triton==3.6.0", "numpy", "setuptools"], "optional": ["torch==2.13.0+cpu"]}

HEAD = """
import torch
import triton
import triton.language as tl

@triton.jit
def double(src, dst, N: tl.constexpr):
    tl.store(dst + tl.arange(0, N), tl.load(src + tl.arange(0, N)) * 2)

def doubled(x):
    assert x.is_cuda and x.device.type == "cuda"
    out = torch.zeros(x.shape, dtype=x.dtype, device=x.device)
    double[(1,)](x, out, x.numel())
    return out
"""
UNEDITED = {
    "spellings": """
x = torch.ones(8)
for y in (x.cuda(), x.to("cuda"), x.to(device="cuda:0"), x.to(torch.device("cuda")), torch.ones(8, device=0)):
    doubled(y).cpu().numpy()
""",
    "tutorial": """
DEVICE = triton.runtime.driver.active.get_active_torch_device()
torch.manual_seed(0)
x = torch.rand(8, device=DEVICE)
assert x.device == DEVICE and torch.empty_like(x).device == DEVICE
print(doubled(x), triton.testing.do_bench(lambda: doubled(x)) * 2)
middle, low, high = triton.testing.do_bench(lambda: doubled(x), quantiles=[0.5, 0.2, 0.8])
torch.cuda.synchronize()
""",
    "default_device": """
with torch.device("cuda"):
    doubled(torch.ones(8))
torch.set_default_device("cuda")
doubled(torch.ones(8))
""",
    "housekeeping": """
assert torch.cuda.is_available() and torch.cuda.get_device_capability() == (9, 0)
torch.cuda.manual_seed_all(0)
x = torch.randn(8, device="cuda", generator=torch.Generator(device="cuda").manual_seed(0))
start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
start.record()
with torch.cuda.device(x.device):
    doubled(x)
end.record()
end.synchronize()
print(1 / start.elapsed_time(end))
torch.cuda.empty_cache()
""",
    "module": "doubled(torch.nn.Linear(8, 8).to('cuda').half()(torch.ones(8, device='cuda').half()))",
    "backward": """
class Double(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x * 2)
    backward = staticmethod(lambda ctx, dy: doubled(dy + torch.zeros(8, device="cuda")))

Double.apply(torch.ones(8, device="cuda", requires_grad=True)).sum().backward()
""",
    "memory": """
properties = torch.cuda.get_device_properties(0)
assert properties.total_memory == torch.cuda.mem_get_info()[1] > 70 << 30
assert properties.L2_cache_size == 50 << 20
assert properties.max_threads_per_multi_processor == 2048
torch.cuda.reset_peak_memory_stats()
x = doubled(torch.ones(8, pin_memory=True).to(0, non_blocking=True))
print(1 / torch.cuda.max_memory_allocated(), torch.cuda.memory_stats()["reserved_bytes.all.peak"])
assert not x.cpu().is_cuda
""",
    "streams_and_graphs": """
stream, graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()
stream.wait_stream(torch.cuda.current_stream())
with torch.cuda.stream(stream), torch.cuda.nvtx.range("doubling"), torch.cuda.graph(graph):
    doubled(torch.ones(8, device="cuda")).record_stream(stream)
graph.replay()
stream.record_event().synchronize()
""",
    "true_values": """
import copy, io
x = torch.arange(8.0, device="cuda")
doubled(x)
x[::2] += 1
torch.save(copy.deepcopy(x), saved := io.BytesIO())
assert torch.load(io.BytesIO(saved.getvalue())).tolist() == [1, 1, 3, 3, 5, 5, 7, 7]
assert torch.add(x, x, out=x.new_empty(0)).resize_(100)[7] == 14
assert (x[None] @ x[:, None]).item() == 168
""",
    "zeros": """
for size in (8, 1 << 20):
    torch.ones(size, device="cuda")  # Its memory is freed, and would be used again.
    out = torch.empty(size, device="cuda")
    double[(1,)](out, out, 8)
    assert not out.any()
large = torch.ones(2048, 2048, device="cuda", dtype=torch.half)
assert not (large @ large).any()
""",
    "autocast": """
x = torch.ones(8, 8, device="cuda", requires_grad=True)
with torch.autocast("cuda"):
    product = x @ x
    assert product.dtype == torch.float16
    assert product.softmax(0).dtype == torch.float32
    heads = product[None, None]
    attended = torch.nn.functional.scaled_dot_product_attention(heads, heads, heads)
    (attended.sum() + product.log_softmax(0).sum()).backward()
assert doubled(x.grad).dtype == torch.float32
""",
    "thread": """
from concurrent.futures import ThreadPoolExecutor
ThreadPoolExecutor().submit(lambda: doubled(torch.ones(8, device="cuda"))).result()
""",
    "tuned": """
configs = [triton.Config({"N": 4}), triton.Config({"N": 8})]
tuned = triton.autotune(configs, key=[], reset_to_zero=["dst"])(double)
tuned[(1,)](torch.ones(8).cuda(), torch.ones(8).cuda())
""",
}
OUT_OF_REACH = {
    "sparse": "torch.ones(8, device='cuda').to_sparse()",
    "made_sparse": "torch.sparse_coo_tensor([[0]], [1.0], (2,), device='cuda')",
    "offset": "torch.cuda.default_generators[0].get_offset()",
    "nccl": "torch.distributed.init_process_group('nccl', rank=0, world_size=1, store=torch.distributed.HashStore())",
    "nccl_version": "torch.cuda.nccl.version()",
    "second_device": "torch.cuda.get_device_properties(1)",
    "property": "torch.cuda.get_device_properties(0).uuid",
    "allocator": "torch.cuda.memory_snapshot()",
    "legacy_type": "torch.cuda.FloatTensor(8)",
    "missing_on_host": "torch.ones(8, device='cuda').to(torch.float8_e5m2).cumsum(0)",
    "uncomputed_index": "torch.ones(8)[8 - doubled(torch.ones(8, dtype=torch.int64).cuda())]",
}
COMMON = {"needs": ["triton", "torch"], "hardware": "h100", "stage": "compile"}


def run_scripts(project, scripts, **keys):
    project.use_real_releases()
    python = os.environ.get("GPUREGRESS_TEST_TORCH_PYTHON")
    toolchain = {"interpreter": python} if python else TOOLCHAIN
    project.write("matrix.yaml", json.dumps({"format": 1, "toolchains": {"torch": toolchain}}))
    project.cases(**{name: (HEAD + script, COMMON | keys.get(name, {})) for name, script in scripts.items()})
    run = project.run()
    if not os.environ.get("GPUREGRESS_TEST_NEEDS_TORCH"):
        run.skip_if_it_lacks_an_optional_package()
    return run


def test_scripts_run_unedited(project):
    run = run_scripts(project, UNEDITED)
    assert run.verdicts == dict.fromkeys(UNEDITED, "ok"), run.output


def test_what_the_stand_in_lacks_is_broken(project):
    run = run_scripts(project, OUT_OF_REACH)
    assert run.verdicts == dict.fromkeys(OUT_OF_REACH, "broken"), run.output
    assert all("falls short" in result["reason"] for result in run.results.values()), run.output


def test_a_bug_that_may_be_in_what_was_left_out_is_not_fixed(project):
    scripts = {
        "graph": "with torch.cuda.graph(torch.cuda.CUDAGraph()): doubled(torch.ones(8, device='cuda'))",
        "attention": """
from torch.nn.attention import SDPBackend, sdpa_kernel
heads = doubled(torch.ones(1, 1, 8, 8, device="cuda").half())
with sdpa_kernel(SDPBackend.CUDNN_ATTENTION):
    torch.nn.functional.scaled_dot_product_attention(heads, heads, heads)
""",
    }
    run = run_scripts(project, scripts, **{name: {"expect": {"match": "some bug"}} for name in scripts})
    assert run.verdicts == dict.fromkeys(scripts, "skipped"), run.output


def test_a_final_check_passes_only_if_the_kernels_are_listed(project):
    script = "x = torch.ones(8, device='cuda')\ntorch.testing.assert_close(doubled(x), x * 2)"
    run = run_scripts(project, {"listed": script, "unlisted": script}, listed={"kernels": ["double"]})
    assert run.verdicts == {"listed": "ok", "unlisted": "broken"}, run.output


def test_a_compiler_failure_inside_backward_is_not_blamed_on_the_host(project):
    script = """
@triton.jit
def refused(x):
    tl.store(x, tl.load(x, cache_modifier=".cg", eviction_policy="evict_first"))

class Refused(torch.autograd.Function):
    forward = staticmethod(lambda ctx, x: x * 2)
    backward = staticmethod(lambda ctx, dy: refused[(1,)](dy))

Refused.apply(torch.ones(8, device="cuda", requires_grad=True)).sum().backward()
"""
    assert run_scripts(project, {"refused": script}).verdicts == {"refused": "regressed"}


def test_torch_answers_as_its_rocm_build_for_an_amd_chip(project):
    script = """
assert torch.version.hip
assert torch.version.cuda is None
properties = torch.cuda.get_device_properties(0)
assert properties.gcnArchName == "gfx942"
assert properties.warp_size == 64
assert torch.cuda.get_device_capability() == (9, 4)
torch.compile(torch.sin)(torch.ones(8, device="cuda"))
"""
    run = run_scripts(project, {"rocm": script}, rocm={"hardware": "mi300x"})
    assert run.only["verdict"] == "ok", run.output
    assert run.only["metrics"]["registers"]["value"] > 0


def test_torch_compile_compiles_both_sides_of_a_graph_break_and_the_backward_graph(project):
    script = """
def halves(x):
    x = x.sin()
    print(x.shape)
    return x.cos()

x = torch.ones(8, device="cuda", requires_grad=True)
torch.compile(halves, mode="reduce-overhead")(x).sum().backward()
torch.testing.assert_close(x.grad, -x.sin().sin() * x.cos())
"""
    run = run_scripts(project, {"step": script}, step={"kernels": ["inductor_backward"]})
    assert run.only["verdict"] == "ok", run.output
    assert run.only["reason"] == "compiled without what needs a real device: CUDA graphs"
    names = [kernel["name"] for kernel in run.only["kernels"]]
    assert names.count("inductor_forward") == 2
    assert names.count("inductor_backward") == 2
    assert sum(name.startswith("triton_") for name in names) >= 4


def test_a_caught_failure_of_inductor_counts_and_its_signature_names_the_cause(project):
    script = """
try:
    torch.compile(lambda x: x.int())(torch.ones(32, device="cuda").to(torch.float8_e5m2))
except Exception:
    print("falling back")
"""
    run = run_scripts(project, {"caught": script}, caught={"expect": {"raises": "InductorError"}})
    assert run.only["verdict"] == "known", run.output
    assert run.only["signature"].startswith("InductorError: CompilationError: cannot cast fp8e5")


def test_a_sweep_goes_on_to_the_backward_pass_and_records_the_kernels_of_inductor(project):
    script = """
huge = torch.randn(1 << 14, 1 << 14, device="cuda")
torch.testing.assert_close(doubled(torch.ones(8, device="cuda")), (huge @ huge)[0, :8] + 1)
share = 1 / torch.randint(1, 9, (1 << 17,), device="cuda").min().item()
share /= torch.empty(4, dtype=torch.int32, device="cuda")[-1].item()
torch.compile(lambda x: x.sin() * 2)(torch.ones(64, device="cuda", requires_grad=True)).sum().backward()
"""
    run = run_scripts(project, {"ours": script}, ours={"script": None, "tests": "ours.py", "launches": 1})
    assert set(run.verdicts.values()) == {"ok"}, run.output
    kernels = ["double", "triton_poi_fused_cos_mul_0", "triton_poi_fused_mul_sin_0"]
    assert [result["variant"] for result in run.results.values()] == [None, *kernels]


MADE_UP_VALUES = """
@triton.jit
def widens(x, n):
    tl.store(x + n.to(tl.int64), 0)

@triton.jit
def lacks_a_constexpr(x, n):
    tl.store(x + tl.arange(0, n), 0)

@triton.jit
def sized_by_a_count(x, N: tl.constexpr):
    tl.static_assert(N >= 16)

@triton.jit
def sized_by_a_sum(x, N: tl.constexpr):
    tl.store(x + tl.arange(0, N), 0)

x = torch.ones(128, 1024, device="cuda")
count = torch.empty(1, dtype=torch.int32, device="cuda").item()
widens[(1,)](x, count)
lacks_a_constexpr[(1,)](x, count)
sized_by_a_count[(1,)](x, triton.next_power_of_2(count))
sized_by_a_sum[(1,)](x, int(x.sum(1).max()))
"""


def test_a_value_that_a_sweep_made_up_is_not_held_against_a_kernel(project):
    run = run_scripts(project, {"ours": MADE_UP_VALUES}, ours={"script": None, "tests": "ours.py"})
    doubted = {"ours[sized_by_a_count]": "broken", "ours[sized_by_a_sum]": "broken"}
    assert run.verdicts == {"ours": "ok", "ours[widens]": "ok", "ours[lacks_a_constexpr]": "regressed", **doubted}
    assert "took its constants from values that the virtual target made up" in run.output
