"""Which files of a job's stages make its model."""

from pathlib import Path

import msgspec

from apecore.editing.judge.lexicon import LEXICON
from apecore.editing.respacing import SPACING
from apecore.formats.glossary import GLOSSARY
from apecore.storage.files import file_digest
from pipeline.model_directory import Contents, Mode, Model, SavedStep
from pipeline.teaching import UNTAUGHT
from tasks.job import Job
from tasks.shipping.calibration import trained
from tasks.shipping.gate import Evaluate, Gate
from tasks.shipping.glossary import ReadGlossary
from tasks.shipping.lexicon import LearnLexicon
from tasks.shipping.systems import Respace, candidates, steps, text_settings, ungated


def model_contents(job: Job, is_example: bool = False) -> Contents:
    """What the gate let through, and no other weights."""
    decision = Gate(job).decision.read()
    weights = {
        "spacing.json": Respace(job).path("spacing.json").read(),
        LEXICON: LearnLexicon(job).path(LEXICON).read(),
    }
    if job.glossary:
        weights[GLOSSARY] = ReadGlossary(job).path(GLOSSARY).read()
    modes = {}
    for mode, system in decision.shipped.items():
        judged = [system] if system else list(candidates(job, mode))
        modes[mode] = Mode([], decision.verdicts[judged[-1]].reason if judged else UNTAUGHT)
        for step in steps(candidates(job)[system]) if system and system != SPACING else []:
            saved, folder = SavedStep(step.kind, step.mode), trained(job, step.kind).path("model")
            modes[mode].steps.append(saved)
            weights[saved.calibration] = step.path("calibration.json").read()
            weights |= {step.kind + name: Path(f"{folder.read()}{name}") for name in folder.digests()}
    for kind, stage in ungated(job).items():
        folder = stage.path("model")
        weights |= {kind + name: Path(f"{folder.read()}{name}") for name in folder.digests()}
    model = Model(
        text=text_settings(job),
        modes=modes,
        trained_with={"engine": job.engine, "seed": job.seed, "recipe": msgspec.to_builtins(job.recipe)}
        | ({"example": True} if is_example else {}),
        checksums={name: file_digest(path) for name, path in weights.items()},
    )
    return Contents(model, weights, {"scores.json": Evaluate(job).path("scores.json").read()})
