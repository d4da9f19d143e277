import json

import pytest


@pytest.fixture
def releases(project):
    """Real wheels of `lib`, 1.0 to 8.0, with `fail()`. The matrix has all but 4.0, and 6.0 cannot be installed."""
    for number in range(1, 9):
        body = "raise KeyError('old bug')" if number < 4 else "raise ValueError('new bug')" if number < 7 else "pass"
        project.publish("lib", f"{number}.0", f"def fail():\n    {body}\n", requires=["absent"] * (number == 6))
    pinned = {
        "versions": [f"{number}.0" for number in (1, 2, 3, 5, 6, 7, 8)],
        "pip": "lib=={version}",
        "index": "index",
    }
    project.write("matrix.yaml", json.dumps({"toolchains": {"lib-{version}": pinned}}))
    return project
