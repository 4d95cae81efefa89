"""The options that say where work runs, checked in one way for every interface."""

import re
from pathlib import Path

from apecore.errors import UserError
from apecore.settings import Runtime
from tasks.cache.machine import core_count


def make_runtime(
    device: str, threads: int | None, moses_root: str | Path | None, workers: int = 1
) -> Runtime:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise UserError(f"The device must be auto, cpu, cuda or cuda:N, not '{device}'.")
    if threads is not None and threads < 1:
        raise UserError(f"The number of threads must be at least 1, not {threads}.")
    root = str(Path(moses_root).absolute()) if moses_root else None
    return Runtime(device, threads or max(1, core_count() // max(1, workers)), root)
