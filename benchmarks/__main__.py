"""`python -m benchmarks` prints every table of docs/results.md; `python -m benchmarks scoring` prints one."""

import subprocess
import sys
from shutil import which

from benchmarks.timing import DATA

# From the quickest to the slowest.
BENCHMARKS = (
    "alignment",
    "editor",
    "protection",
    "respacing",
    "meaning",
    "japanese",
    "matching",
    "scoring",
    "pipeline",
    "kills",
    "formats",
    "folders",
    "server",
    "glossary",
    "phrase",
    "memory",
    "phrase_paper",
    "phrase_scale",
    "selection",
    "neural_speed",
    "quality",
    "neural_apply",
    "translator_speed",
)


def main(names: list[str]) -> None:
    if unknown := set(names) - set(BENCHMARKS):
        sys.exit(f"There is no benchmark {min(unknown)}. Choose from: {', '.join(BENCHMARKS)}.")
    if not DATA.is_dir():
        sys.exit(f"{DATA} is not a folder. Set APE_DATA to the folder of the corpora in docs/results.md.")
    if not which("time"):
        sys.exit("The benchmarks need GNU time.")
    for name in names or BENCHMARKS:
        print(f"\n## {name}\n", flush=True)
        subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)


main(sys.argv[1:])
