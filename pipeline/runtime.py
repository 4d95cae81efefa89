"""The options that say where work runs, checked in one way for every interface."""

import os
import re
from contextlib import suppress
from pathlib import Path

from apecore.errors import UserError
from apecore.settings import Runtime


def core_count() -> int:
    """The cores that this process may use, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, max(1, quota // period))
    return cores


def make_runtime(
    device: str, threads: int | None, moses_root: str | Path | None, workers: int = 1
) -> Runtime:
    if not re.fullmatch(r"auto|cpu|cuda(:\d+)?", device):
        raise UserError(f"The device must be auto, cpu, cuda or cuda:N, not '{device}'.")
    if threads is not None and threads < 1:
        raise UserError(f"The number of threads must be at least 1, not {threads}.")
    root = str(Path(moses_root).absolute()) if moses_root else None
    return Runtime(device, threads or max(1, core_count() // max(1, workers)), root)
