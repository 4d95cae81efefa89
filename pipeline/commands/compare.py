"""Test whether systems differ from a baseline, by paired bootstrap."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from pipeline.commands.scoring_options import add_scoring_options

SIGNIFICANCE = 0.05


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("baseline", type=Path, help="the output that the others are compared with")
    parser.add_argument("systems", type=Path, nargs="+", metavar="system", help="another system's output")
    parser.add_argument(
        "--pe", type=Path, required=True, metavar="FILE", help="the post-edits, or references"
    )
    add_scoring_options(parser)


def run(args: Namespace) -> None:
    result = compare(args)
    print(json.dumps(result) if args.json else "\n".join(describe(result)))


def compare(args: Namespace) -> dict[str, Any]:
    from apecore.evaluation.file_scores import score_files
    from apecore.metrics.significance import bootstrap

    paths = [args.baseline, *args.systems]
    scorer, segments, statistics, _ = score_files(
        args.pe, paths, args.metrics, args.target_lang, args.tokenized, args.columns, args.encoding
    )
    estimates = [{name: bootstrap(scorer.metrics[name], rows[name]) for name in rows} for rows in statistics]
    systems = [
        {
            "file": str(path),
            **scorer.scores(rows),
            "intervals": {name: estimate.interval() for name, estimate in own.items()},
            "p_values": {
                name: estimate.p_different_from(estimates[0][name]) for name, estimate in own.items()
            },
        }
        for path, rows, own in zip(paths, statistics, estimates, strict=True)
    ]
    return {"systems": systems, "segments": segments, "signatures": scorer.signatures}


def describe(result: dict[str, Any]) -> list[str]:
    from apecore.evaluation.score_table import table
    from apecore.metrics import METRIC_LABELS

    lines = []
    baseline = result["systems"][0]
    for name, signature in result["signatures"].items():
        rows = [["", METRIC_LABELS[name], "95% interval", "change", "two-sided", ""]]
        for system in result["systems"]:
            change, p_value = system[name] - baseline[name], system["p_values"][name]
            direction = "better" if (change < 0) == (name == "ter") else "worse"
            finding = direction if p_value < SIGNIFICANCE else "not significant"
            versus = (
                ["", "", "baseline"]
                if system is baseline
                else [f"{change:+.2f}", f"p = {p_value:.3f}", finding]
            )
            interval = "{:.2f} to {:.2f}".format(*system["intervals"][name])
            rows.append([system["file"], f"{system[name]:.2f}", interval, *versus])
        lines += [*table(rows), signature, ""]
    return [
        *lines,
        f"Paired bootstrap on {result['segments']:,} segments; significant means p < {SIGNIFICANCE}.",
    ]
