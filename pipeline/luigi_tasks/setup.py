"""What `luigi --module pipeline` sets up: our tasks, and defaults that yield to the user's configuration."""

import atexit
import re
import sys
from importlib import import_module
from typing import Any

import luigi
from luigi.configuration import LuigiConfigParser
from luigi.rpc import RemoteScheduler, RPCError

from apecore.errors import UserError
from apecore.progress import show_log
from pipeline import TASKS
from pipeline.luigi_tasks import failures
from pipeline.runtime import core_count
from tasks.cache import machine

FAILURES = ("task_failed", "missing_data", "scheduling_error", "unhandled_exception")
DEFAULTS: dict[str, dict[str, Any]] = {
    # Stages have locks of their own, and a second worker is started with the same command.
    "core": {"log_level": "WARNING", "no_lock": True},
    "retcode": dict.fromkeys(FAILURES, 1),
}
# Wait for what other workers are building, and give each stage a process, which can be given a GPU.
CENTRAL_DEFAULTS = {"keep_alive": True, "wait_jitter": 0.5, "force_multiprocessing": True}


def install() -> None:
    for section, options in DEFAULTS.items():
        _set_defaults(section, options)
    if _names_a_scheduler():
        _set_defaults("worker", CENTRAL_DEFAULTS)
    else:
        _set_defaults("core", {"local_scheduler": True})
    if not luigi.configuration.get_config().has_option("retcode", "not_run"):
        atexit.register(failures.exit_unless_finished)
    show_log()
    failures.install()
    for module in TASKS.values():
        import_module(f"pipeline.{module}")


def declare_resources() -> None:
    """Give the scheduler this machine's cores and GPUs, unless it has been told how many there are."""
    here = {"cores": core_count(), "gpus": max(1, len(machine.gpu_ids()))}
    core = luigi.interface.core()
    if core.local_scheduler:
        # Someone who asks for more workers than there are cores means it: they may wait on downloads.
        _set_defaults("resources", here | {"cores": max(here["cores"], core.workers)})
        machine.capacity.update(luigi.configuration.get_config().getintdict("resources"))
        return
    url = core.scheduler_url or f"http://{core.scheduler_host}:{core.scheduler_port}/"
    scheduler: Any = RemoteScheduler(url)
    try:
        known = {resource["name"]: resource["num_total"] for resource in scheduler.resource_list()}
        scheduler.update_resources(**here | known)
    except RPCError as error:
        raise UserError(
            f"Cannot reach the scheduler at {url}. Start luigid, or add --local-scheduler."
        ) from error
    finally:
        scheduler.close()
    machine.capacity.update(here | known)


def _set_defaults(section: str, options: dict[str, Any]) -> None:
    config = luigi.configuration.get_config()
    for option, value in options.items():
        if not config.has_option(section, option):
            config.set(section, option, str(value) if isinstance(config, LuigiConfigParser) else value)


def _names_a_scheduler() -> bool:
    config = luigi.configuration.get_config()
    options = [f"{old}scheduler_{part}" for old in ("", "default_") for part in ("host", "port", "url")]
    return (
        any(re.match(r"--scheduler-(host|port|url)", argument) for argument in sys.argv)
        or any(config.has_option("core", option) for option in options)
        or not config.getboolean("core", "local_scheduler", True)
    )
