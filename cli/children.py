"""An interrupted command neither waits for a program that hangs, nor leaves it behind."""

import threading
import time
from contextlib import suppress

_GRACE_SECONDS = 5.0


def end_children(older_than: float = 0.0) -> None:
    import psutil

    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            if not older_than or time.time() - child.create_time() > older_than:
                child.kill()


def end_hanging_children_after(stop: threading.Event) -> None:
    """The best result may still need llc, so each program is given a while."""

    def watch() -> None:
        stop.wait()
        while True:
            time.sleep(1)
            end_children(older_than=_GRACE_SECONDS)

    threading.Thread(target=watch, daemon=True).start()
