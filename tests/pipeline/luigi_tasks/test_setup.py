"""Real `luigi` and `luigid` processes, on the stages of toy_tasks.py."""

import json
import os
import signal
import socket
import subprocess
import sys
import time
from contextlib import suppress
from itertools import pairwise
from pathlib import Path

import pytest

BIN = Path(sys.executable).parent
TIMEOUT = 120


@pytest.fixture
def start(tmp_path):
    processes = []

    def run(*args, program=("luigi", "--module", "toy_tasks", "Toy")):
        process = subprocess.Popen(
            [BIN / program[0], *program[1:], *map(str, args)],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": f"{Path(__file__).parent}:{Path(__file__).parents[3]}"},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            text=True,
            start_new_session=True,
        )
        processes.append(process)
        return process

    yield run
    for process in processes:
        if process.poll() is None:
            os.killpg(process.pid, signal.SIGKILL)
            process.communicate()


@pytest.fixture
def luigid(start, tmp_path):
    """Starts a scheduler, and gives the flags that name it."""

    def serve(cores=None):
        if cores:
            (tmp_path / "luigi.cfg").write_text(f"[resources]\ncores={cores}\n")
        with socket.create_server(("127.0.0.1", 0)) as probe:
            port = probe.getsockname()[1]
        start(
            "--address",
            "127.0.0.1",
            "--port",
            port,
            "--state-path",
            "state",
            "--logdir",
            ".",
            program=["luigid"],
        )

        def listens():
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                return True

        wait_for(listens)
        return "--scheduler-url", f"http://127.0.0.1:{port}"

    return serve


def wait_for(condition):
    deadline = time.monotonic() + TIMEOUT
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def finish(process):
    screen = process.communicate(timeout=TIMEOUT)[0]
    assert "Traceback" not in screen, screen
    return process.returncode, screen.splitlines()[-1]


def builds(folder):
    return sorted(map(json.loads, (folder / "builds").read_text().splitlines()))


@pytest.mark.parametrize("workers", [1, 2])
def test_a_failure_exits_non_zero_and_ends_on_its_cause(start, workers):
    assert finish(start("--behaviour", "fail", "--workers", workers)) == (
        1,
        "Error: toy.txt, line 3: the cause",
    )


def test_a_killed_worker_is_reported(start):
    code, last = finish(start("--behaviour", "die", "--workers", 2))
    assert code == 1 and "out of memory" in last


def test_a_run_that_is_given_no_work_fails(start):
    code, last = finish(start("--workers", 0))
    assert code == 1 and "did not finish" in last


def test_the_users_configuration_wins(start, tmp_path):
    (tmp_path / "luigi.cfg").write_text("[retcode]\ntask_failed=42\n[core]\nlog_level=INFO\n")
    process = start("--behaviour", "fail")
    assert "Luigi Execution Summary" in process.communicate(timeout=TIMEOUT)[0]
    assert process.returncode == 42


@pytest.mark.parametrize(("workers", "send"), [(1, os.kill), (2, os.kill), (2, os.killpg)])
def test_sigterm_lets_stages_save_and_then_exits(start, tmp_path, workers, send):
    process = start("--behaviour", "hang", "--workers", workers, "--threads", 1)
    wait_for(lambda: len(list(tmp_path.glob("started-*"))) == workers)
    send(process.pid, signal.SIGTERM)
    assert process.wait(TIMEOUT) == 128 + signal.SIGTERM
    assert len(list(tmp_path.glob("work/wait/*.partial/checkpoint"))) == workers
    assert finish(process)[1].startswith("Stopped by SIGTERM")


@pytest.mark.parametrize("central", [False, True])
def test_stages_that_need_every_core_take_turns(start, luigid, tmp_path, central):
    flags = luigid() if central else ()
    processes = [start("--workers", 2, "--threads", 4096, *flags) for _ in range(1 + central)]
    assert {finish(process) for process in processes} == {(0, "The toy is done.")}
    assert len(builds(tmp_path)) == 3
    assert all(first[1] <= second[0] for first, second in pairwise(builds(tmp_path)))


def test_two_workers_of_a_central_scheduler_share_the_stages(start, luigid, tmp_path):
    flags = luigid(cores=2)
    processes = [start("--behaviour", "meet", "--threads", 1, *flags) for _ in range(2)]
    assert {finish(process) for process in processes} == {(0, "The toy is done.")}
    assert sorted(index for *_, index in builds(tmp_path)) == [0, 1, 2]


def test_unrelated_runs_build_each_shared_stage_once(start, tmp_path):
    processes = [start() for _ in range(2)]
    assert {finish(process) for process in processes} == {(0, "The toy is done.")}
    assert sorted(index for *_, index in builds(tmp_path)) == [0, 1, 2]
    assert not list(tmp_path.glob("work/wait/*.*"))
