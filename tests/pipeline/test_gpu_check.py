import torch


def test_the_check_runs_on_a_cpu_and_leaves_nothing(postedit, tmp_path):
    result = postedit("check-gpu", "--device", "cpu", "--threads", 1, "--translator", "none", cwd=tmp_path)
    for finding in ("resumed after SIGTERM", "the same weights", "segments/s", "triples/s", "checks passed"):
        assert finding in result.stdout
    assert not list(tmp_path.iterdir())


def test_a_missing_gpu_is_an_error_before_any_stage(luigi_command, tmp_path):
    result = luigi_command(
        "TrainChainedAPE", "--device", f"cuda:{torch.cuda.device_count()}", cwd=tmp_path, check=False
    )
    assert result.returncode == 1 and result.stderr.splitlines()[-1].startswith("Error: --device cuda:")
    assert not (tmp_path / "work").exists()
