"""Choosing where networks run, and running them without a trace in the program that hosts them."""

import concurrent.futures.process  # noqa: F401  # sacremoses would, too late if the main thread has ended.
import gc
import logging
import os
import re
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from functools import cache
from threading import Lock, Thread

import torch

from apecore.errors import UserError
from apecore.progress import log
from apecore.settings import Runtime

NO_MEMORY = "The GPU has too little free memory for even one segment. Free some, or give --device cpu."

_THREAD_COUNT = Lock()
os.register_at_fork(  # A child must not inherit it locked.
    before=_THREAD_COUNT.acquire, after_in_parent=_THREAD_COUNT.release, after_in_child=_THREAD_COUNT.release
)


def find_device(wanted: str) -> tuple[str, str]:
    """What `--device` comes to, and that in words. Only `auto` falls back to the CPU."""
    if wanted == "cpu":
        return "cpu", "the CPU"
    name = "cuda" if wanted == "auto" else wanted
    if problem := _why_unusable(torch.device(name)):
        if wanted != "auto":
            raise UserError(f"--device {wanted}: {problem}.")
        return "cpu", f"the CPU: {problem}"
    card = torch.cuda.get_device_properties(name)
    return name, f"{name} ({card.name}, {card.total_memory / 2**30:.0f} GiB)"


def _why_unusable(device: torch.device) -> str | None:
    if not torch.backends.cuda.is_built():
        return f"PyTorch {torch.__version__} was built without CUDA"
    try:
        torch.cuda.init()
    except RuntimeError as error:  # No driver, an old driver, or no card.
        return str(error).partition("\n")[0].partition(". ")[0].rstrip(".")
    if (device.index or 0) >= torch.cuda.device_count():
        return f"PyTorch's last GPU here is cuda:{torch.cuda.device_count() - 1}"
    card = torch.cuda.get_device_properties(device)
    own, built = 10 * card.major + card.minor, " ".join(torch.cuda.get_arch_list())
    # Machine code (sm) runs on later cards of its own generation, and PTX (compute) on all later ones.
    fits = [
        int(version) <= own and (kind == "compute" or int(version) // 10 == card.major)
        for kind, version in re.findall(r"(sm|compute)_(\d+)", built)
    ]
    if fits and not any(fits):
        return f"PyTorch {torch.__version__} has no code for the {card.name} (sm_{own}), only for {built}"
    return None


def select_device(runtime: Runtime) -> torch.device:
    name, words = find_device(runtime.device)
    if runtime.device != "cpu" and torch.cuda.is_available():
        _log_once(logging.WARNING if name == "cpu" else logging.INFO, f"The device is {words}.")
    return torch.device(name)


@cache
def _log_once(level: int, message: str) -> None:
    log.log(level, message)


def within_memory[Item, T](
    threads: int, work: Callable[[list[Item]], Sequence[T]], batch: list[Item]
) -> list[T]:
    """`work(batch)`, `isolated`, with a result for each item. A batch that a GPU cannot hold is halved.

    `work` moves its own inputs to the device, and leaves nothing behind if it fails.
    """
    try:
        return list(isolated(threads, work, batch))
    except torch.OutOfMemoryError as error:
        if len(batch) == 1:
            raise UserError(NO_MEMORY) from error
    gc.collect()  # The traceback holds the tensors, and is in a cycle with the thread's future.
    half = -(-len(batch) // 2)
    log.info("Out of GPU memory: going on with %d segments at a time.", half)
    return within_memory(threads, work, batch[:half]) + within_memory(threads, work, batch[half:])


def isolated[T](threads: int, work: Callable[..., T], *arguments: object) -> T:
    """`work(*arguments)` on `threads` cores, in a thread that ends with it.

    OpenMP keeps a pool of workers for each thread that has used it, and a forked child that inherits one
    waits for them for ever. This pool ends with its thread. The caller's thread count, autocast and grad
    mode are neither used nor changed. Ctrl-C waits for `work`, so it should be short.
    """

    def limited() -> T:
        with _THREAD_COUNT:
            default = torch.get_num_threads()
            # This sets our own thread's count, and also the default of new threads, which another puts back.
            torch.set_num_threads(threads)
            _in_new_thread(lambda: torch.set_num_threads(default))
        return work(*arguments)

    return _in_new_thread(limited)


def _in_new_thread[T](work: Callable[[], T]) -> T:
    """Not with an executor, which refuses work once the main thread has ended."""

    def run() -> None:
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    outcome: Future[T] = Future()
    thread = Thread(target=run)
    thread.start()
    try:
        return outcome.result()
    finally:
        thread.join()
