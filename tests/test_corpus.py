"""The shipped corpus, on real releases, so that it cannot rot."""

import pytest

pytestmark = pytest.mark.releases


def test_the_default_run_has_no_news(project):
    project.use_real_releases()
    run = project.run("--controls", "--fail-on", "regressed,changed,fixed,broken,flaky")
    assert run.status == 0, run.output
    founding = {
        "triton-4922-bitpacked-dot/triton-3.1.0/a100": ("known", "crash"),
        "triton-4922-bitpacked-dot/triton-3.1.0/h100": ("known", "crash"),
        "triton-4922-bitpacked-dot/triton-3.1.0/t4": ("ok", "pass"),
        "triton-4922-bitpacked-dot/triton-3.6.0/h100": ("ok", "pass"),
        "jax-26034-smem-float-index/jax-0.6.2/tpu-v6e": ("known", "error"),
        "loopy-552-callee-inout-arg/loopy-2025.2/cpu": ("known", "error"),
    }
    assert {cell: (run.results[cell]["verdict"], run.results[cell]["outcome"]) for cell in founding} == founding
    assert {run.results[cell]["control"] for cell in founding} == {"pass"}
    assert not [cell for cell, result in run.results.items() if result["control"] not in (None, "pass", "skipped")]
