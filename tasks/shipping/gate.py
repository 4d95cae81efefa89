"""Deciding what ships, on the half of dev that nothing was tuned on; then scoring, which decides nothing."""

from pathlib import Path
from typing import Any

from apecore.editing.judge.lexicon import LEXICON
from apecore.editing.kinds import BEST, MODES
from apecore.editing.loading import load_judge
from apecore.evaluation.scores import Decision
from apecore.progress import log
from apecore.storage.corpus import Triple, read_words
from apecore.storage.files import write_json
from apecore.text.tokens import Tokenizers
from tasks.cache.inputs import Output
from tasks.cache.stage import Stage
from tasks.data.preparing import HeldOut, Tokenise
from tasks.job import Job
from tasks.shipping.lexicon import LearnLexicon
from tasks.shipping.systems import Respace, candidates, outputs, respaced, text_settings, ungated


def _sides(triples: list[Triple]) -> tuple[list[str], list[str]]:
    return [triple.mt or "" for triple in triples], [triple.pe for triple in triples]


def _respacing(job: Job) -> dict[str, Any]:
    return {"text": text_settings(job), "spacing": Respace(job).path("spacing.json")}


class Gate(Stage):
    name = "gate"

    @property
    def decision(self) -> Output[Decision]:
        return self.json("decision.json", Decision)

    def inputs(self) -> dict[str, Any]:
        job = self.job
        return {
            "gate": job.recipe.gate,
            "modes": {mode: list(candidates(job, mode)) for mode in MODES},
            "check": HeldOut(job).triples("check"),
            "systems": outputs(job, "check"),
            "text": job.tokenizers,
            "respacing": _respacing(job),
        }

    @staticmethod
    def build(
        out: Path,
        check: list[Triple],
        systems: list[Any],
        respacing: dict[str, Any],
        text: Tokenizers,
        **policy: Any,
    ) -> None:
        from apecore.evaluation.gate import decide
        from apecore.metrics.scorer import Scorer

        scorer = Scorer(text.target.language, text.target.tokenized)
        texts = respaced(check, **respacing) | dict(systems)
        write_json(out / "decision.json", decide(*_sides(check), texts, scorer, **policy))


class Evaluate(Stage):
    """`scores.json`, and in `check.json` and `test.json` the texts of what ships."""

    name = "evaluate"

    def inputs(self) -> dict[str, Any]:
        job = self.job
        parts = ["check", "test"] if job.test else ["check"]
        return {
            "decision": Gate(job).decision,
            "parts": {part: [HeldOut(job).triples(part), outputs(job, part)] for part in parts},
            "last": [
                [name, {part: stage.json(f"{part}.json") for part in parts}]
                for name, stage in ungated(job).items()
            ],
            "respacing": _respacing(job),
            "refused": {part: outputs(job, part, "refused.json") for part in parts},
            "lexicon": LearnLexicon(job).path(LEXICON),
            "post_edits": Tokenise(job).path("train.pe"),
            "text": job.tokenizers,
        }

    @staticmethod
    def build(
        out: Path,
        decision: Decision,
        parts: dict[str, Any],
        last: list[Any],
        respacing: dict[str, Any],
        refused: dict[str, Any],
        lexicon: Path,
        post_edits: Path,
        text: Tokenizers,
    ) -> None:
        from apecore.evaluation.evaluate import evaluate, summarise
        from apecore.evaluation.review import review
        from apecore.metrics.scorer import Scorer
        from apecore.text.content_words import ContentWords

        shipped, scorer = decision.shipped[BEST], Scorer(text.target.language, text.target.tokenized)
        content = ContentWords.learn(read_words(post_edits))
        if "test" in parts and not all(texts for _, texts in parts["test"][1]):
            log.warning("--test is not scored: a stage reads the source, and it has none.")
            del parts["test"]
        final = shipped
        for name, texts in last:
            # It follows the system that ships, so its texts are what users get.
            if (
                shipped
                or not decision.verdicts
                or any(texts[part] != _sides(parts[part][0])[0] for part in parts)
            ):
                final = name
                for part, (_, systems) in parts.items():
                    systems.append([name, texts[part]])
        judge, results = load_judge(respacing["text"], lexicon), {}
        for part, (triples, systems) in parts.items():
            texts, counts = respaced(triples, **respacing) | dict(systems), dict(refused[part])
            counts |= {name: counts.get(shipped, {}) for name, _ in last}
            seen = review(judge, text, triples, texts, counts)
            results[part] = evaluate(*_sides(triples), texts, final, scorer, text.target.words, content, seen)
            write_json(out / f"{part}.json", texts[final] if final else _sides(triples)[0])
        write_json(
            out / "scores.json",
            summarise(decision.verdicts, shipped or final, scorer, results["check"], results.get("test")),
        )
