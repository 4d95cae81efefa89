"""This machine's GPUs. Nothing here starts CUDA, which a forked worker could then not use."""

import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cache
from multiprocessing import parent_process
from pathlib import Path

from apecore.errors import UserError
from apecore.storage.locks import try_lock

# What the scheduler has to give, by resource. A stage that asked for more would wait for ever.
capacity: dict[str, int] = {}
PROBE = """
import json, sys
wanted, *sys.path = sys.argv[1:]
from neural.devices import UserError, find_device
try:
    print(json.dumps(find_device(wanted)))
except UserError as error:
    print(json.dumps([None, str(error)]))
"""


@cache
def probe(wanted: str) -> tuple[str, str]:
    """`neural.devices.find_device`, asked of another process, and only where there may be a GPU."""
    if wanted == "cpu" or (wanted == "auto" and not _has_driver()):
        return "cpu", "the CPU"
    command = [sys.executable, "-c", PROBE, wanted, *map(str, sys.path)]
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2] or f"exit code {done.returncode}"
        raise UserError(f"PyTorch failed while it looked for a GPU ({cause}). Try --device cpu.")
    name, words = json.loads(done.stdout.splitlines()[-1])
    if not name:
        raise UserError(words)
    return name, words


def real_device(wanted: str) -> str:
    return probe(wanted)[0]


def _has_driver() -> bool:
    return any(path.match("nvidia*") or path.name in ("dxg", "kfd") for path in Path("/dev").iterdir())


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
