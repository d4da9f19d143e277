"""What stops a cell before its toolchain matters."""

from pytest_gpuregress.engine.devices import DevicePool
from pytest_gpuregress.engine.settings import Settings
from pytest_gpuregress.execute.imports import scan_imports
from pytest_gpuregress.judge.verdict import Verdict
from pytest_gpuregress.plan import Cell


def obstacle(cell: Cell, settings: Settings, devices: DevicePool) -> tuple[Verdict, str] | None:
    script = cell.case.program.python_script
    if cell.virtual and not script:
        return Verdict.SKIPPED, "only a Python script has virtual targets"
    if cell.virtual and script and cell.case.devices > 1 and "jax" not in scan_imports(script).heavy:
        return Verdict.SKIPPED, "only JAX has a virtual target of several chips"
    if shortage := devices.shortage(cell):
        asked = settings.selection
        if cell.chip.name in settings.promised and not devices.matching(cell):
            return Verdict.BROKEN, f"its runner is said to have the chip, but {shortage}"
        is_promised = asked.on_device and not devices.matching(cell)
        if is_promised and (asked.hardware or not any(device.chip for device in devices.attached)):
            return Verdict.BROKEN, f"--on-device was given, but {shortage}"
        return Verdict.SKIPPED, shortage
    return None
