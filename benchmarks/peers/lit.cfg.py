import os

import lit.formats

config = globals()["config"]
config.name = "cells"
config.suffixes = [".test"]
config.test_format = lit.formats.ShTest()
config.environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
