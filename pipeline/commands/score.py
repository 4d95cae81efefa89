"""Score a file, or folders of them, against post-edits with TER, BLEU and chrF."""

import json
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pipeline.commands.scoring_options import add_scoring_options

if TYPE_CHECKING:
    from apecore.evaluation.file_scores import Scored


def add_arguments(parser: ArgumentParser) -> None:
    add = partial(parser.add_argument, nargs="+", metavar="FILE")
    add("--hyp", required=True, help="the text to score: a file, folder, glob or list")
    add("--mt", help="the MT that it was made from, to compare with")
    add("--pe", required=True, help="the post-edits, or references")
    add_scoring_options(parser)


def run(args: Namespace) -> None:
    from apecore.formats.listing import names_several

    values = {f"--{name}": given for name in ("hyp", "mt", "pe") if (given := getattr(args, name))}
    if any(map(names_several, values.values())):
        score_several(args, values)
        return
    result = summarise(args, score(args, {option: Path(given[0]) for option, given in values.items()}))
    print(json.dumps(result) if args.json else "\n".join(describe(result)))


def score_several(args: Namespace, values: dict[str, Any]) -> None:
    """The totals are those of all the segments together."""
    from apecore.errors import UserError, explain
    from apecore.evaluation.file_scores import pooled
    from apecore.formats.matching import match_files
    from pipeline.file_table import raise_failures

    scored, failures = {}, {}
    for name, paths, cause in match_files(values):
        try:
            if cause:
                raise UserError(cause)
            scored[name] = score(args, paths)
        except (UserError, OSError) as error:
            failures[name] = explain(error) or str(error)
    if scored:
        files = {name: summarise(args, each, tests=False) for name, each in scored.items()}
        result: dict[str, Any] = summarise(args, pooled(list(scored.values()))) | {
            "files": files,
            "failed": failures,
        }
        for name in result["signatures"]:  # Japanese and Chinese are split into words in their own ways.
            result["signatures"][name] = " + ".join(
                dict.fromkeys(each["signatures"][name] for each in files.values())
            )
        print(
            json.dumps(result) if args.json else "\n".join([*by_file(result), *describe(result)]), flush=True
        )
    raise_failures(failures, len(scored) + len(failures))


def score(args: Namespace, paths: dict[str, Path]) -> Scored:
    from apecore.evaluation.file_scores import score_files

    systems = [paths[option] for option in ("--mt", "--hyp") if option in paths]
    # Which segments improved is always judged by TER.
    needed = list({"ter", *args.metrics} if args.mt else args.metrics)
    return score_files(
        paths["--pe"], systems, needed, args.target_lang, args.tokenized, args.columns, args.encoding
    )


def summarise(args: Namespace, scored: Scored, tests: bool = True) -> dict[str, Any]:
    from apecore.metrics.significance import bootstrap
    from apecore.metrics.ter import improved_and_deteriorated

    scorer, segments, statistics, modified = scored
    mt, hyp = statistics[0], statistics[-1]
    result: dict[str, Any] = scorer.scores({name: hyp[name] for name in args.metrics})
    if args.mt:
        result["mt"] = scorer.scores({name: mt[name] for name in args.metrics})
        if tests:
            result["p_values"] = {
                name: bootstrap(scorer.metrics[name], hyp[name]).p_better_than(
                    bootstrap(scorer.metrics[name], mt[name])
                )
                for name in args.metrics
            }
        result["modified"] = modified[-1]
        result["improved"], result["deteriorated"] = improved_and_deteriorated(mt["ter"], hyp["ter"])
    signatures = {name: scorer.signatures[name] for name in args.metrics}
    return result | {"segments": segments, "signatures": signatures}


def by_file(result: dict[str, Any]) -> list[str]:
    from apecore.metrics import METRIC_LABELS
    from pipeline.file_table import file_table

    def figures(own: dict[str, Any]) -> dict[str, str]:
        cells = {"Segments": f"{own['segments']:,}"}
        for name in result["signatures"]:
            cells[METRIC_LABELS[name]] = f"{own[name]:.2f}"
            if "mt" in own:
                cells[f"MT {METRIC_LABELS[name]}"] = f"{own['mt'][name]:.2f}"
        counts = ("modified", "improved", "deteriorated")
        return cells | {name.title(): f"{own[name]:,}" for name in counts if name in own}

    rows = {name: (list(figures(own).values()), "") for name, own in result["files"].items()}
    return file_table(list(figures(result)), rows | {name: ([], "failed") for name in result["failed"]})


def describe(result: dict[str, Any]) -> list[str]:
    from apecore.metrics import METRIC_LABELS

    lines = []
    for name, signature in result["signatures"].items():
        line = f"{METRIC_LABELS[name]:4} {result[name]:6.2f}"
        if "mt" in result:
            before = result["mt"][name]
            line += f"  MT {before:6.2f}  {result[name] - before:+6.2f}  p = {result['p_values'][name]:.3f}"
        lines.append(f"{line}  {signature}")
    if "mt" in result:
        counts = "{modified:,} modified, {improved:,} improved, {deteriorated:,} deteriorated"
        lines.append(f"Of {result['segments']:,} segments: {counts.format(**result)}.")
    return lines
