"""This machine's GPUs. Nothing here starts CUDA, which a forked worker could then not use."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from multiprocessing import parent_process
from pathlib import Path

from apecore.storage.locks import try_lock

# What the scheduler has to give, by resource. A stage that asked for more would wait for ever.
capacity: dict[str, int] = {}


@cache
def real_device(device: str) -> str:
    """What `auto` comes to here. Another process asks torch, and only where there is a GPU's driver."""
    if device != "auto":
        return device
    driver = any(path.match("nvidia*") or path.name in ("dxg", "kfd") for path in Path("/dev").iterdir())
    probe = [sys.executable, "-c", "import sys, torch; sys.exit(not torch.cuda.is_available())"]
    return "cuda" if driver and subprocess.run(probe, capture_output=True).returncode == 0 else "cpu"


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
