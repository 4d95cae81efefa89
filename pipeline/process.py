"""A command's process. SIGTERM and Ctrl-C unwind it, so that tools stop and half-written files go."""

import os
import signal
import sys
from types import FrameType

SIGNALS = (signal.SIGTERM, signal.SIGINT)


class Stopped(KeyboardInterrupt):
    """Luigi takes any other exception, `SystemExit` included, for one task's failure, and carries on."""

    def __init__(self, number: int) -> None:
        super().__init__(f"Stopped by {signal.Signals(number).name}.")
        self.exit_code = 128 + number


def own_process() -> None:
    """For our commands. A program that hosts `PostEditor` keeps its own signals and environment."""
    import multiprocessing  # Here, so that `postedit --help` does without it.

    # Luigi's workers rely on fork. Otherwise a progress bar's lock also warns of a leak after our errors.
    multiprocessing.set_start_method("fork", force=True)
    # By default an idle OpenMP thread spins for so long that PyTorch crawls on a machine that has other work.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    sys.stderr = sys.stderr or open(os.devnull, "w")  # noqa: PTH123, SIM115 (closed, as by 2>&-)
    for number in SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)


def _stop(number: int, _frame: FrameType | None) -> None:
    # A worker may get SIGTERM twice, from its parent and with its group, and must still finish cleaning up.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Stopped(number)
