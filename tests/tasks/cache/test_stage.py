import errno
import logging
import os
from pathlib import Path

import pytest

from apecore.errors import UserError
from apecore.settings import Runtime
from tasks.cache import inputs, machine, work_dir
from tasks.cache import stage as stage_module
from tasks.cache.stage import Stage


class Copy(Stage):
    name = "copy"

    def inputs(self):
        return {"text": Path(self.job.train), "options": {"seed": self.job.seed}}

    @staticmethod
    def build(out, text, options):
        (out / "text").write_text(text.read_text())


@pytest.fixture
def source(tmp_path):
    (tmp_path / "source").write_text("one")
    return tmp_path / "source"


@pytest.fixture
def stage(make_job, source):
    return Copy(make_job(train=str(source)))


def test_the_log_says_why_a_stage_runs_again(stage, source, make_job, build, caplog):
    caplog.set_level(logging.INFO)
    build(stage)
    source.write_text("two")
    build(stage)
    build(Copy(make_job(train=str(source), seed=7)))
    assert caplog.messages == [
        "copy: running",
        "copy: running again: text changed",
        "copy: running again: options.seed changed from 1 to 7",
    ]


@pytest.mark.parametrize("name", ["text", "stage.json"])
@pytest.mark.parametrize("damage", [Path.unlink, lambda path: os.truncate(path, 1)])
def test_a_damaged_stage_is_built_again(stage, build, name, damage):
    build(stage)
    damage(stage.directory / name)
    assert build(stage) == ["copy"]
    assert (stage.directory / "text").read_text() == "one"


def test_a_full_disk_is_a_clear_error_and_leaves_nothing(stage, build, monkeypatch):
    def fill(out, **_):
        (out / "text").write_text("half")
        raise RuntimeError(f"I/O error: {os.strerror(errno.ENOSPC)} (os error 28)")

    monkeypatch.setattr(Copy, "build", fill)
    with pytest.raises(UserError, match=r"Cannot write .*copy.*no space left"):
        build(stage)
    assert list(stage.directory.parent.iterdir()) == []


@pytest.mark.parametrize(
    "error",
    [
        UserError(f"lmplz failed with status 1. Its log ends: {os.strerror(errno.ENOSPC)} in /scratch/lm"),
        OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), "/scratch/corpus"),
    ],
)
def test_a_full_scratch_disk_is_not_blamed_on_the_work_directory(stage, build, monkeypatch, error):
    def fail(out, **_):
        raise error

    monkeypatch.setattr(Copy, "build", fail)
    with pytest.raises(type(error), match="/scratch"):
        build(stage)


def test_a_file_that_changes_while_it_is_read_is_not_cached(stage, source, build, monkeypatch):
    monkeypatch.setattr(Copy, "build", lambda out, **_: source.write_text("changed") and {})
    with pytest.raises(UserError, match="changed during the run"):
        build(stage)
    assert not stage.directory.exists()


def test_resources_fit_the_scheduler_and_do_not_name_the_task(make_job, monkeypatch):
    class Heavy(Copy):
        uses_cores = uses_gpu = True

    monkeypatch.setattr(machine, "capacity", {"cores": 4})
    monkeypatch.setattr(machine, "real_device", lambda device: device.replace("auto", "cuda"))
    on_gpu, on_cpu = (Heavy(make_job(runtime=runtime)) for runtime in (Runtime("auto", 8), Runtime("cpu", 2)))
    assert (on_gpu.process_resources(), on_cpu.process_resources()) == ({"cores": 4, "gpus": 1}, {"cores": 2})
    assert on_gpu.task_id == on_cpu.task_id


def test_a_new_version_of_the_package_or_of_a_library_runs_a_stage_again(stage, build, monkeypatch, caplog):
    caplog.set_level(logging.INFO)
    build(stage)
    monkeypatch.setattr(stage_module, "package_version", lambda: "next")
    assert build(stage) == ["copy"] and "version.chained-ape changed" in caplog.text
    real = inputs.installed_version
    monkeypatch.setattr(inputs, "installed_version", lambda name: "99" if name == "torch" else real(name))
    assert build(stage) == []
    monkeypatch.setattr(inputs, "installed_version", lambda name: "99" if name == "numpy" else real(name))
    assert build(stage) == ["copy"] and "version.numpy changed" in caplog.text


def test_the_key_has_the_device_that_build_is_given(make_job, build, monkeypatch):
    class Train(Stage):
        name, uses_gpu = "train", True

        def inputs(self):
            return {"device": self.runtime}

        @staticmethod
        def build(out, device):
            (out / "device").write_text(device.device)

    stage = Train(make_job())
    for device in ("cpu", "cuda"):
        monkeypatch.setattr(machine, "real_device", lambda _, device=device: device)
        assert build(stage) == ["train"]
        assert stage.path("device").read().read_text() == stage.key["device"] == device


def test_worker_processes_claim_different_gpus(monkeypatch, tmp_path):
    monkeypatch.setattr(machine, "gpu_ids", lambda: ["2", "5"])
    monkeypatch.setattr(machine, "parent_process", lambda: True)
    monkeypatch.setattr(machine.tempfile, "tempdir", str(tmp_path))
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "2,5")
    with machine.own_gpu():
        assert os.environ["CUDA_VISIBLE_DEVICES"] == "2"
        with machine.own_gpu():
            assert os.environ["CUDA_VISIBLE_DEVICES"] == "5"


def test_clean_deletes_only_our_stages_and_not_during_a_run(stage, build, postedit, tmp_path):
    work = Path(stage.job.work_dir)
    live = work_dir.enter(work)
    build(stage)
    (work / "copy" / f"{'a' * 16}.partial").mkdir()
    theirs = [work / "notes.txt", work / "mine" / ("b" * 16) / "stage.json", work / "copy/x.partial/data"]
    for path in theirs:
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text("{}")

    refused = postedit("clean", cwd=tmp_path, check=False)
    assert refused.returncode == 1 and "A run is using" in refused.stderr
    live.close()
    status = postedit("status", cwd=tmp_path).stdout
    assert "done" in status and "interrupted" in status and "2 stages" in status
    assert "Deleted 2 stages" in postedit("clean", cwd=tmp_path).stdout
    assert {path for path in work.rglob("*") if path.is_file()} == {*theirs, work / work_dir.MARKER}
