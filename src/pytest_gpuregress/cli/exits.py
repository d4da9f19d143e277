"""Exit statuses. They are pytest's, which a command should not have to import."""

import signal

OK = 0
FAILED = 1
INTERRUPTED = 2
USAGE_ERROR = 4
NOTHING_RAN = 5
CLOSED_PIPE = 128 + signal.SIGPIPE
