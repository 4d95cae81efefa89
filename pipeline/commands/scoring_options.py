"""What `score` and `compare` have in common."""

from argparse import ArgumentParser, ArgumentTypeError

METRICS = ("ter", "bleu", "chrf")


def add_scoring_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--metrics", type=metric_list, default=METRICS, help=f"any of {','.join(METRICS)} (all)"
    )
    parser.add_argument("--tokenized", action="store_true", help="the text is tokenised: split it at spaces")
    parser.add_argument("--target-lang", metavar="CODE", help="the language of the text")
    parser.add_argument("--columns", help="the columns of a table, as in mt=Raw,pe=Final")
    parser.add_argument("--encoding", metavar="NAME", help="of files with no BOM that declare none (UTF-8)")
    parser.add_argument("--json", action="store_true", help="print JSON")


def metric_list(text: str) -> list[str]:
    names = [name.strip().lower() for name in text.split(",")]
    for name in names:
        if name not in METRICS:
            raise ArgumentTypeError(f"unknown metric {name!r}: choose from {', '.join(METRICS)}")
    return list(dict.fromkeys(names))
