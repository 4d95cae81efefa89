import shutil
import subprocess
import sys

import pytest
from msgspec.structs import replace

from apecore.errors import UserError
from apecore.metrics.ter import corpus_ter
from apecore.settings import Runtime
from apecore.storage.corpus import Corpus
from apecore.storage.files import folder_digests, read_json
from apecore.text.edits import apply_edits
from moses_wrappers.corrector import load
from moses_wrappers.settings import PhraseSettings
from pipeline.recipes import load_recipe
from tasks.data.preparing import Tokenise
from tasks.phrase.system import PhraseSystem, jackknifed_output


def recipe(**phrase):
    return replace(load_recipe("default"), phrase=PhraseSettings(**phrase))


def tune_ter(job, propose):
    """Before and after."""
    tune = Corpus.load(Tokenise(job).directory / "tune")
    edits = propose(load(PhraseSystem(job).directory / "model", job.runtime), tune.mt, tune.src)
    return corpus_ter(tune.mt, tune.pe), corpus_ter(
        list(map(apply_edits, tune.mt, edits, strict=True)), tune.pe
    )


def test_the_model_fixes_errors_after_a_move_and_without_torch(propose, make_job, build, tmp_path):
    job = make_job()
    build(PhraseSystem(job))
    before, after = tune_ter(job, propose)
    assert after < before / 2
    moved = shutil.copytree(PhraseSystem(job).directory / "model", tmp_path / "moved")
    shutil.rmtree(job.work_dir)
    assert not any(job.work_dir.encode() in path.read_bytes() for path in moved.rglob("*.*"))
    script = (
        "import sys, pathlib; from moses_wrappers.corrector import load, Runtime\n"
        "assert load(pathlib.Path(sys.argv[1]), Runtime()).decoders['mt'].best([['new']]) == [['new']]\n"
        "assert 'torch' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script, moved], check=True)


def test_threads_change_no_byte(make_job, build, tmp_path, monkeypatch):
    for name in ("moses_wrappers.embedded.training.hmm.SEGMENTS_AT_ONCE", "apecore.lm.columns.ROWS_AT_ONCE"):
        monkeypatch.setattr(name, 150)
    jobs = [make_job(work_dir=str(tmp_path / str(n)), runtime=Runtime(threads=n)) for n in (1, 3)]
    build(*map(PhraseSystem, jobs))
    one, three = (folder_digests(PhraseSystem(job).directory / "model") for job in jobs)
    assert one == three


def test_a_setting_reruns_only_what_depends_on_it(make_job, build):
    build(PhraseSystem(make_job()))
    for setting, first in (
        ({"lm_order": 2}, ["phrase-lm"]),
        ({"max_length": 3}, ["phrase-table"]),
        ({"distortion_limit": 0}, []),
    ):
        assert build(PhraseSystem(make_job(recipe=recipe(**setting)))) == [
            *first,
            "phrase-tuning",
            "phrase-system",
        ]
    assert build(PhraseSystem(make_job(recipe=recipe(folds=3, lmplz_memory="2G")))) == []


def test_jackknifing_hides_each_segment_from_its_decoder(make_job, build):
    errors = {}
    for folds in (1, 3):
        job = make_job(recipe=recipe(folds=folds))
        build(PhraseSystem(job))
        assert build(jackknifed_output(job).stage).count("phrase-fold") == folds
        train = Corpus.load(Tokenise(job).directory / "train")
        errors[folds] = corpus_ter(jackknifed_output(job).read(), train.pe)
    assert errors[1] < errors[3] < corpus_ter(train.mt, train.pe)


def test_the_sweep_keeps_the_best(make_job, build):
    system = PhraseSystem(make_job(recipe=recipe(sweep=True)))
    ran = build(system)
    assert (ran.count("align"), ran.count("phrase-table"), ran.count("phrase-tuning")) == (1, 3, 9)
    best = min(system.json("sweep.json").read(), key=lambda row: row["error"])
    assert system.json("limits.json").read() == [best["max_length"], best["distortion_limit"]]


def test_wider_limits_are_tried_only_on_input_that_is_far_from_its_post_edit(make_job, build):
    for settings, lengths in (
        ({}, [4]),
        ({"system": "direct"}, [4, 7]),
        ({"system": "direct", "widen": False}, [4]),
        ({"system": "direct", "max_length": 3}, [3]),
    ):
        system = PhraseSystem(make_job(recipe=recipe(**settings)))
        build(system)
        assert [row["max_length"] for row in read_json(system.directory / "sweep.json")] == lengths


@pytest.mark.parametrize("system", ["direct", "direct-chained"])
def test_the_direct_systems_translate_the_source(propose, make_job, build, system):
    job = make_job(recipe=recipe(system=system, folds=2))
    build(PhraseSystem(job))
    assert load(PhraseSystem(job).directory / "model", job.runtime).needs_source
    assert tune_ter(job, propose)[1] < 30


def test_the_direct_system_needs_a_source(make_job, build, corpus, tmp_path):
    for side in ("mt", "pe"):
        shutil.copy(corpus / f"train.{side}", tmp_path)
    with pytest.raises(UserError, match="translates the source"):
        build(PhraseSystem(make_job(train=str(tmp_path / "train"), recipe=recipe(system="direct"))))
