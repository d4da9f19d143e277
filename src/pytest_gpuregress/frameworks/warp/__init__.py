"""What the runner knows of NVIDIA's Warp."""

from collections.abc import Mapping, Sequence
from typing import ClassVar

from pytest_gpuregress.frameworks import Aim, Framework


class Warp(Framework):
    distributions = "(warp)-lang"
    settings = "WARP_"
    cache_variables = ("WARP_CACHE_PATH",)

    installed_as: ClassVar[Mapping[str, Sequence[str]]] = {"warp": ("warp-lang{pin}",)}
    usual_imports = ("import warp as wp",)

    vague_error = "(CUDA|CPU) kernel build failed"
    bad_call = r"passed \d+ arguments but kernel requires|Could(n't| not) find function|is not an attribute of"
    no_device = r"Invalid device identifier: cuda(:0)?$|CUDA is not supported by the hardware"
    not_imitated = r"Invalid device identifier: cuda:\d"
    front_end_error = "WarpCodegenError"
    # Each function on the way to an error adds its place and its line of source, and then a semicolon.
    preamble = ';?Error while parsing function ".*|;'
    quotations = (("while parsing function", r'Error while parsing function ".*\n(?P<source>.*)(?=\n;)'),)

    def aims(self, source: str, prose: str) -> list[Aim]:
        on_cpu = [Aim("run", ["cpu"])]
        return on_cpu if "cpu" in source and "cuda" not in source else [Aim("compile", ["h100"]), *on_cpu]


FRAMEWORK = Warp()
