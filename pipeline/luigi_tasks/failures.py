"""How a Luigi run ends badly: it takes on no more work, and the cause is the last thing on the screen."""

import atexit
import logging
import mmap
import multiprocessing
import os
import signal
import sys
import traceback
from contextlib import suppress
from types import TracebackType

import luigi
from luigi.task_register import TaskClassNotFoundException

from apecore.errors import explain
from apecore.progress import log
from pipeline.process import Stopped, own_process

# Set from when the user's task is made until it succeeds, or its failure is shown. Worker processes share it.
no_outcome = mmap.mmap(-1, 1)


class _Languages:
    """Those of a run that trains several. A failure ends its own, and the run once all have ended."""

    def __init__(self) -> None:
        self.expect({})

    def expect(self, tasks: dict[str, luigi.Task]) -> None:
        self._tasks, self._failed = tasks, mmap.mmap(-1, len(tasks) + 1)

    def fail(self, task: luigi.Task) -> str | None:
        """The language that `task` belongs to, if any."""
        language = getattr(task, "target_lang", None) or getattr(
            getattr(task, "job", None), "target_lang", None
        )
        if language not in self._tasks:
            return None
        self._failed[list(self._tasks).index(language)] = True
        return language

    def stop_if_ended(self) -> None:
        """A central scheduler would keep us waiting, to try the failed stage again and again."""
        failed = self._failed[: len(self._tasks)]
        if any(failed) and all(
            bad or task.complete() for bad, task in zip(failed, self._tasks.values(), strict=True)
        ):
            _stop_taking_work()


languages = _Languages()
_main_process = os.getpid()


def install() -> None:
    causes = _Causes()
    luigi.Task.event_handler(luigi.Event.FAILURE)(causes.task_failed)
    luigi.Task.event_handler(luigi.Event.PROCESS_FAILURE)(causes.process_died)
    logging.getLogger("luigi-interface").addFilter(causes.keep_from_log)
    atexit.register(causes.show)
    sys.excepthook = _uncaught
    own_process()


def exit_unless_finished() -> None:
    """In place of Luigi's `not_run` code, which also counts stages that another worker ran for us."""
    if no_outcome[0]:
        message = "Error: the task did not finish. Add --log-level INFO to see what it waits for."
        print(message, file=sys.stderr, flush=True)
        os._exit(1)


class _Causes:
    """Worker processes send their causes up a pipe, which works on a full disk."""

    def __init__(self) -> None:
        self._reader, self._writer = os.pipe()
        os.set_blocking(self._reader, False)
        os.set_blocking(self._writer, False)

    def task_failed(self, task: luigi.Task, error: BaseException) -> None:
        if not self._record(_describe(error), task) and multiprocessing.parent_process():
            log.error("%s: failed; waiting for the stages that are running", _label(task))

    def process_died(self, task: luigi.Task, message: str) -> None:
        code = message.rsplit(maxsplit=1)[-1]
        hint = " It may have run out of memory." if code == str(-signal.SIGKILL) else ""
        self._record(f"Error: the process of {_label(task)} died with exit code {code}.{hint}", task)

    def keep_from_log(self, record: logging.LogRecord) -> bool:
        """Luigi logs a traceback for every error, and then goes on."""
        if not record.exc_info or not record.exc_info[1]:
            return True
        if record.msg == "Uncaught exception in luigi":
            self._record(_describe(record.exc_info[1]))
        if record.levelno < logging.ERROR:
            record.exc_info = None
        return record.funcName not in ("run_with_retcodes", "_handle_run_exception")

    def show(self) -> None:
        with suppress(BlockingIOError):
            causes = os.read(self._reader, 1 << 16).decode(errors="replace").strip("\0").split("\0")
            print(*dict.fromkeys(causes), sep="\n", file=sys.stderr)
            no_outcome[0] = False

    def _record(self, cause: str, task: luigi.Task | None = None) -> bool:
        """Whether it ends only one language of several."""
        if language := task and languages.fail(task):
            cause = cause.removeprefix("Error: ")
            log.error("%s failed, and any other language goes on: %s", language, cause.splitlines()[-1])
            cause = f"Error: no new model for {language}: {cause}"
        with suppress(BlockingIOError):
            os.write(self._writer, cause.encode(errors="replace") + b"\0")
        if language:
            languages.stop_if_ended()
        else:
            _stop_taking_work()
        return bool(language)


def _stop_taking_work() -> None:
    if callable(signal.getsignal(signal.SIGUSR1)):
        os.kill(_main_process, signal.SIGUSR1)  # Luigi's signal to finish what is running, and stop.


def _label(task: luigi.Task) -> str:
    return getattr(task, "label", task.task_family)


def _describe(error: BaseException) -> str:
    message = explain(error)
    return f"Error: {message}" if message else "".join(traceback.format_exception(error)).rstrip()


def _uncaught(kind: type[BaseException], error: BaseException, trace: TracebackType | None) -> None:
    if isinstance(error, Stopped):
        for worker in multiprocessing.active_children():
            worker.join()  # It may be saving a checkpoint.
        print(f"{error} Run the same command again to go on from here.", file=sys.stderr, flush=True)
        os._exit(error.exit_code)
    is_misspelt = isinstance(error, TaskClassNotFoundException)
    print(f"Error: {error}" if is_misspelt else _describe(error), file=sys.stderr)
