"""The part of the runner's environment that a toolchain inherits."""

import os
import re
from pathlib import Path

_SECRET_NAME = re.compile(
    r"(?<!MAX_)(?<!NUM_)TOKEN(?!IZ)|SECRET|PASSW|PASSPHRASE|CREDENTIAL|(API|ACCESS|PRIVATE)_?KEY|_(KEY|PASS|PAT|PWD|AUTH)$",
    re.IGNORECASE,
)
_PASSWORD_IN_URL = re.compile(r"://[^/\s]*:[^/\s]+@")
# The first would switch a script's assertions off. The others change how the guest starts, or are the runner's own.
_MISLEADING = {
    "PYTHONOPTIMIZE",
    "PYTHONINSPECT",
    "PYTHONSAFEPATH",
    "PYTEST_CURRENT_TEST",
    "PYTEST_DISABLE_PLUGIN_AUTOLOAD",
}
_OF_ANOTHER_ENVIRONMENT = {"PYTHONPATH", "PYTHONHOME", "VIRTUAL_ENV", "CONDA_PREFIX"}


def inherited_variables(programs: Path, *, is_built: bool) -> dict[str, str]:
    dropped = _MISLEADING | _OF_ANOTHER_ENVIRONMENT if is_built else _MISLEADING
    variables = {
        name: value
        for name, value in os.environ.copy().items()
        if name not in dropped and not _SECRET_NAME.search(name) and not _PASSWORD_IN_URL.search(value)
    }
    variables["PATH"] = f"{programs}{os.pathsep}{variables.get('PATH', os.defpath)}"
    for name in variables.keys() & {"PATH", "PYTHONPATH"}:  # a cell has another working folder
        folders = filter(None, variables[name].split(os.pathsep))
        variables[name] = os.pathsep.join(map(os.path.abspath, folders))
    return variables
