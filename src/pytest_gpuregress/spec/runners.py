"""The machines that a matrix is spread over."""

from collections.abc import Mapping
from dataclasses import dataclass

from pytest_gpuregress.errors import bad
from pytest_gpuregress.hardware.catalogue import Chip
from pytest_gpuregress.spec import values
from pytest_gpuregress.spec.document import Node
from pytest_gpuregress.spec.matrix import DEFAULT, Matrix
from pytest_gpuregress.spec.rules import hardware_parser
from pytest_gpuregress.spec.values import each, text


@dataclass(frozen=True)
class Runner:
    name: str
    hardware: tuple[Chip, ...] = ()
    toolchains: tuple[str, ...] = (DEFAULT,)
    shards: int = 1
    github: tuple[str, ...] | None = None  # its labels
    slurm: Mapping[str, str] | None = None  # sbatch's long options


def read_runners(matrix: Matrix) -> tuple[Runner, ...]:
    def toolchain(node: Node) -> str:
        matrix.select([text(node)], node.place)
        return text(node)

    option = values.checked(r"[A-Za-z][\w-]*", "an option of sbatch", "Write its long name, with no dashes before it.")
    line = values.checked(r".*", "one line", "Join it up.")
    schema: values.Schema = {
        "hardware": lambda node: tuple(chip for chip in hardware_parser(matrix.catalogue)(node) if not chip.is_cpu),
        "toolchains": each(toolchain),
        "shards": values.count,
        "github": each(values.checked(r"[^,\n]+", "a label", "Write a list, like [self-hosted, h100].")),
        "slurm": lambda node: dict(values.named(lambda key, value: (option(key).replace("_", "-"), line(value)))(node)),
    }

    def runner(key: Node, node: Node) -> Runner:
        parsed = Runner(values.name(key), **values.record(schema)(node))
        if not parsed.github and parsed.slurm is None:
            raise bad("says nothing of where it is", "Give it github: [LABEL, ...] or slurm: {...}.", node.place)
        if many := sorted((parsed.slurm or {}).keys() & {"array", "ntasks", "ntasks-per-node"}):
            raise bad(f"{many[0]} would run its cells several times", "Use shards, or cpus-per-task.", node.place)
        return parsed

    return values.named(values.within("runner", runner))(matrix.runners) if matrix.runners else ()
