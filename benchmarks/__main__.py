"""`python -m benchmarks` prints every table of docs/results.md; `python -m benchmarks scoring` prints one.

`python -m benchmarks --corpus FOLDER --source-lang en --target-lang fr` runs those that take any folder of
{train,dev,test}.{src,mt,pe}. Each benchmark's own module takes that too, and further options.
"""

import subprocess
import sys
from shutil import which

from benchmarks.corpora import corpus_parser, parse
from benchmarks.timing import DATA

# Each from the quickest to the slowest. The first need the corpora in APE_DATA.
OF_OUR_DATA = ["corpora", "respacing", "glossary", "meaning", "synthetic", "pipeline", "kills", "memory"]
OF_OUR_DATA += ["selection"]
OF_ANY_CORPUS = ["scoring", "formats", "server", "features", "phrase", "phrase_paper"]
OF_ANY_CORPUS += ["neural_speed", "quality"]
AFTER_QUALITY = ["translator_speed"]


def main() -> None:
    parser = corpus_parser(__doc__, None)
    parser.add_argument("names", nargs="*")
    args, options = parse(parser), []
    known = OF_ANY_CORPUS if args.corpus else OF_OUR_DATA + OF_ANY_CORPUS + AFTER_QUALITY
    if unknown := set(args.names) - set(known):
        parser.error(f"there is no benchmark {min(unknown)}. Choose from: {', '.join(known)}")
    if args.corpus:
        options = ["--corpus", args.corpus.folder, *args.corpus.languages]
    elif not DATA.is_dir():
        parser.error(f"{DATA} is not a folder. Give --corpus, or set APE_DATA to the folder of the corpora")
    if not which("time"):
        parser.error("the benchmarks need GNU time")
    for name in args.names or known:
        print(f"\n## {name}", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}", *options], check=True)


main()
