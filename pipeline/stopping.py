"""SIGTERM and Ctrl-C unwind the stack, so that tools are stopped and half-written files removed."""

import signal
from types import FrameType

SIGNALS = (signal.SIGTERM, signal.SIGINT)


class Stopped(KeyboardInterrupt):
    """Luigi takes any other exception, `SystemExit` included, for one task's failure, and carries on."""

    def __init__(self, number: int) -> None:
        super().__init__(f"Stopped by {signal.Signals(number).name}.")
        self.exit_code = 128 + number


def stop_on_signals() -> None:
    for number in SIGNALS:
        if signal.getsignal(number) is not signal.SIG_IGN:
            signal.signal(number, _stop)


def _stop(number: int, _frame: FrameType | None) -> None:
    # A worker may get SIGTERM twice, from its parent and with its group, and must still finish cleaning up.
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    raise Stopped(number)
