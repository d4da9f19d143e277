"""What an interpreter has installed, found without importing any of it."""

import json
import platform
from importlib import metadata


def print_versions() -> None:
    described = (distribution.metadata for distribution in metadata.distributions())
    packages = [(each["Name"], each["Version"] or "") for each in described if each and each["Name"]]
    print("\n" + json.dumps([("python", platform.python_version()), *packages]))
