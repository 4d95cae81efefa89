import json
import shutil

import pytest

from apecore.editing.corrector import make_segments
from apecore.evaluation.scores import Scores
from apecore.memory.memory import Memory
from apecore.storage.lines import read_lines, write_lines
from pipeline.recipes import load_recipe
from tasks.data.preparing import HeldOut
from tasks.memory.seed import Seed
from tasks.shipping.gate import Evaluate


def recalled(job, part):
    triples = HeldOut(job).triples(part).read()
    segments = make_segments(
        job.tokenizers.value, [each.mt for each in triples], [each.src for each in triples]
    )
    return [bool(result) for result in Memory(Seed(job).path("model").read()).recall(segments)]


@pytest.mark.parametrize("cut_dev", [False, True])
def test_scores_owe_nothing_to_remembered_segments(make_job, build, corpus, tmp_path, cut_dev):
    data = shutil.copytree(corpus, tmp_path / "data")
    for side in ("src", "mt", "pe"):
        # A mark that only the memory of this very segment could restore.
        for split in ("dev", "test"):
            lines = list(read_lines(data / f"{split}.{side}"))
            marked = [
                f"{line} §{hex(at).translate(str.maketrans('0123456789', 'ghijklmnop'))}{split}"
                for at, line in enumerate(lines)
            ]
            write_lines(data / f"{split}.{side}", marked if side == "pe" else lines)
        parts = [list(read_lines(data / f"{split}.{side}")) for split in ("dev", "test")]
        write_lines(data / f"train.{side}", [*read_lines(corpus / f"train.{side}"), *parts[0], *parts[1]])
    splits = {split: str(data / split) for split in ("train", "dev", "test")} | (
        {"dev": None} if cut_dev else {}
    )
    job = make_job(stages=("memory",), recipe=load_recipe("default", "filter=off"), **splits)
    build(Evaluate(job))
    for part in ("check", "test"):
        texts = json.loads(Seed(job).path(f"{part}.json").read().read_bytes())
        pairs = zip(texts, HeldOut(job).triples(part).read(), strict=True)
        assert not any(text == triple.pe for text, triple in pairs if "§" in triple.pe)
    assert not any(recalled(job, "test")) and any(recalled(job, "check")) == cut_dev
    scores = Evaluate(job).json("scores.json", Scores).read()
    assert scores.shipped == "memory" and scores.test.systems["shipped"].ter < scores.test.systems["mt"].ter
