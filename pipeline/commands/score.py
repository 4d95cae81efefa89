"""Score a file against post-edits with TER, BLEU and chrF."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from pipeline.commands.scoring_options import add_scoring_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--hyp", type=Path, required=True, metavar="FILE", help="the text to score")
    parser.add_argument(
        "--mt", type=Path, metavar="FILE", help="the MT that it was made from, to compare with"
    )
    add_scoring_options(parser)


def run(args: Namespace) -> None:
    result = score(args)
    print(json.dumps(result) if args.json else "\n".join(describe(result)))


def score(args: Namespace) -> dict[str, Any]:
    from apecore.evaluation.file_scores import score_files
    from apecore.metrics.significance import bootstrap
    from apecore.metrics.ter import improved_and_deteriorated

    # Which segments improved is always judged by TER.
    systems, needed = ([args.mt, args.hyp], {"ter", *args.metrics}) if args.mt else ([args.hyp], args.metrics)
    scorer, segments, statistics, modified = score_files(
        args.pe, systems, list(needed), args.target_lang, args.tokenized, args.columns, args.encoding
    )
    mt, hyp = statistics[0], statistics[-1]
    result: dict[str, Any] = scorer.scores({name: hyp[name] for name in args.metrics})
    if args.mt:
        result["mt"] = scorer.scores({name: mt[name] for name in args.metrics})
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
