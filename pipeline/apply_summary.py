"""What `apply` says when it is done."""

from collections import Counter

from apecore.progress import tally
from pipeline import violations
from pipeline.applying import Counts
from pipeline.file_table import file_table, raise_failures
from pipeline.planning import Plan


def describe(plan: Plan, counts: list[Counts]) -> list[str]:
    done = [each for each in counts if "error" not in each]
    fills = any(each["filled"] is not None for each in done)
    total = {name: sum(each[name] or 0 for each in done) for name in ("segments", "filled", "changed")}
    text = f"Filled {total['filled']:,} untranslated segments. " * fills
    text += f"Changed {total['changed']:,} of {total['segments']:,} segments."
    if left_alone := sum((Counter(each["left_alone"]) for each in done), Counter[str]()):
        text += f" Left alone: {tally(left_alone)}."
    for language, why in {each["language"]: each["why_unchanged"] for each in done}.items():
        model = f"The model for {language}" if plan.is_mirrored else "This model"
        text += f" {model} returns the MT unchanged. {why}" if why else ""
    ending = [text, *violations.describe_violations(plan, counts)]
    if not plan.is_mirrored:
        return ending
    names = ["segments", *["filled"] * fills, "changed"]
    rows = {
        file.name: (
            (
                [each["language"], *(f"{each[name] or 0:,}" for name in names)],
                tally(Counter(each["left_alone"])),
            )
            if "error" not in each
            else ([], "failed")
        )
        for file, each in zip(plan.files, counts, strict=True)
    }
    return [*file_table(["Language", *map(str.title, names)], rows, "Left alone"), *ending]


def check_counts(plan: Plan, counts: list[Counts]) -> None:
    pairs = zip(plan.files, counts, strict=True)
    raise_failures({file.path: each["error"] for file, each in pairs if "error" in each}, len(counts))
