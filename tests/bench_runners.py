"""Jobs that go wrong. The process of a job imports them by name."""

import os
import signal
import threading

from shadowfill.benchmarks.rows import Row


def killed_after_a_row(job):
    yield Row(status="feasible", label="first", cycles=3)
    print("last words", flush=True)
    os.kill(os.getpid(), signal.SIGKILL)


def raising(job):
    raise ZeroDivisionError("oops")


def hanging(job):
    threading.Event().wait()
