"""This machine's cores and GPUs. Nothing here starts CUDA, which a forked worker could then not use."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from multiprocessing import parent_process
from pathlib import Path

from apecore.storage.locks import try_lock

# What the scheduler has to give, by resource. A stage that asked for more would wait for ever.
capacity: dict[str, int] = {}


def core_count() -> int:
    """The cores that this process may use, within a container's quota."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    with suppress(OSError, ValueError):
        quota, period = map(int, Path("/sys/fs/cgroup/cpu.max").read_text().split())
        cores = min(cores, max(1, quota // period))
    return cores


def gpu_ids() -> list[str]:
    present = [str(index) for index, _ in enumerate(Path("/dev").glob("nvidia[0-9]*"))]
    visible = os.environ.get("CUDA_VISIBLE_DEVICES")
    if visible is None or not present:
        return present
    return [name for name in visible.split(",") if name not in ("", "-1")]


@contextmanager
def own_gpu() -> Iterator[None]:
    """Show a worker process one GPU that no other has claimed. Luigi counts GPUs, but assigns none."""
    gpus = gpu_ids()
    with ExitStack() as claims:
        if len(gpus) > 1 and parent_process():
            for gpu in gpus:
                claim = Path(tempfile.gettempdir(), f"chained-ape-{os.getuid()}-gpu-{gpu}")
                if try_lock(claims.enter_context(claim.open("a"))):
                    os.environ["CUDA_VISIBLE_DEVICES"] = gpu
                    break
        yield
