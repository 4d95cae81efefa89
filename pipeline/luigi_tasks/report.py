"""The last stage of training: `overview.json` and `report.html`."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import luigi

from apecore.editing.loading import TextSettings
from apecore.evaluation.effort import effort
from apecore.evaluation.scores import Scores
from apecore.settings import Runtime
from apecore.storage.corpus import Triple
from apecore.storage.files import value_digest, write_json
from pipeline.luigi_tasks.contents import model_contents
from pipeline.model_directory import OVERVIEW
from pipeline.overview import Data, Earlier, Overview, Replaced, identity
from tasks.cache.inputs import Given
from tasks.cache.stage import Stage
from tasks.data.preparing import FilterTriples, HeldOut
from tasks.data.reading import ReadCorpus
from tasks.job import Job
from tasks.shipping.calibration import SystemStage, trained
from tasks.shipping.gate import Evaluate
from tasks.shipping.glossary import ReadGlossary
from tasks.shipping.systems import text_settings


class Report(SystemStage):
    """It runs the model that is at `destination`, to compare the new one with it."""

    name = label = "report"
    libraries = ("jinja2",)
    destination: str = luigi.Parameter()  # type: ignore[assignment]

    def waits_for(self) -> Sequence[Stage]:
        return [Evaluate(self.job), *([ReadGlossary(self.job)] if self.job.glossary else [])]

    def inputs(self) -> dict[str, Any]:
        job, filtered = self.job, FilterTriples(self.job).manifest.counts
        dropped = ReadCorpus(job, "train").manifest.counts["skipped"] | filtered["dropped"]
        scores = Evaluate(job).json("scores.json", Scores)
        part = "test" if scores.read().test else "check"
        triples, earlier = HeldOut(job).triples(part), Earlier.at(Path(self.destination))
        model, segments = identity(model_contents(job).model), value_digest(triples.read())
        replaced = earlier.replaced_by(model, segments)
        return {
            "scores": scores,
            "text": text_settings(job),
            "triples": triples,
            "texts": Evaluate(job).json(f"{part}.json"),
            "known": {"model": model, "data": _data(job), "segments": segments, "unseen": job.recipe.filter},
            # This key is the same before and after the new model takes its place.
            "earlier": Given((earlier, replaced), replaced and replaced.model),
            "runtime": self.runtime,
            "funnel": {"read": filtered["kept"] + sum(dropped.values()), "dropped": dropped},
            "figures": [
                [name, trained(job, kind).json(f"{name}.json")]
                for kind in job.stages
                for name in job.kind(kind).figures
            ],
        }

    @staticmethod
    def build(
        out: Path,
        text: TextSettings,
        triples: list[Triple],
        texts: list[str],
        known: dict[str, Any],
        earlier: tuple[Earlier, Replaced | None],
        runtime: Runtime,
        figures: list[Any],
        **parts: Any,
    ) -> None:
        from apecore.metrics.scorer import Scorer
        from pipeline.report import render_report

        (found, replaced), scorer = earlier, Scorer(text.target_lang, text.tokenized, ["ter"])
        if replaced and not (replaced.comparison or replaced.obstacle):
            replaced = found.score(triples, texts, text, scorer, runtime)
        mt, pe = [triple.mt or "" for triple in triples], [triple.pe for triple in triples]
        before, after = effort(mt, pe, scorer), effort(texts, pe, scorer)
        overview = Overview(**known, before=before, after=after, replaced=replaced)
        write_json(out / OVERVIEW, overview)
        for name, drawn in figures:
            parts[name] = parts.get(name, []) + drawn
        title = " → ".join(filter(None, (text.source_lang, text.target_lang)))
        page = render_report(title=title, overview=overview, **parts)
        (out / "report.html").write_text(page, encoding="utf-8")


def _data(job: Job) -> dict[str, Data]:
    """The day is that of reading, which neither an interruption nor a second run changes."""
    splits = [split for split in ("train", "dev", "test") if getattr(job, split)]
    read = {split: ReadCorpus(job, split).manifest for split in splits}
    return {
        split: Data(each.counts["files"], each.counts["triples"], each.finished[:10])
        for split, each in read.items()
    }
