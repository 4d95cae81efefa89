"""Finding the programs of a user's Moses, and running them."""

import os
import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from apecore.errors import UserError
from apecore.storage.lines import read_lines

SCRIPTS = {
    "symmetrize-fast-align.perl": "scripts/ems/support",
    "train-model.perl": "scripts/training",
    "mert-moses.pl": "scripts/training",
    "filter-model-given-input.pl": "scripts/training",
}
# The scripts look for these in `bin` and nowhere else. mert-moses.pl wants all five of its own, used or not.
IN_BIN = (
    "moses",
    "symal",
    "extract",
    "score",
    "consolidate",
    "mert",
    "extractor",
    "kbmira",
    "pro",
    "evaluator",
)
ANYWHERE = ("fast_align", "lmplz", "perl", "sort", "gzip")
LOG_LINES = 8  # Shown when a tool fails.


def check_tools(moses_root: str | Path | None) -> dict[str, Path]:
    """Where each tool is. The error names all that are missing."""
    if moses_root is None:
        raise UserError("--engine moses needs --moses-root, the folder that holds Moses's bin and scripts.")
    root = _plain(Path(moses_root).absolute(), "--moses-root")
    if not root.is_dir():
        raise UserError(f"{root} (--moses-root) is not a folder.")
    places = {name: str(root / folder) for name, folder in SCRIPTS.items()}
    places |= dict.fromkeys(IN_BIN, str(root / "bin"))
    places |= dict.fromkeys(ANYWHERE, os.pathsep.join([str(root / "bin"), *os.get_exec_path()]))
    found = {name: Path(path) for name, place in places.items() if (path := shutil.which(name, path=place))}
    if missing := [name for name in places if name not in found]:
        where = (
            f"{SCRIPTS.get(name, 'bin')}/{name}{' (or on the PATH)' * (name in ANYWHERE)}" for name in missing
        )
        raise UserError(f"{root} (--moses-root) lacks these programs: {', '.join(where)}.")
    return found


def _plain(path: Path, setting: str) -> Path:
    if not re.fullmatch(r"[\w./+-]+", str(path)):
        raise UserError(
            f"{path} ({setting}): Moses's scripts hand paths to a shell unquoted, so this one may hold only "
            "letters, digits and . _ + - /. A symbolic link to it will do."
        )
    return path


@dataclass(frozen=True)
class Workbench:
    """A scratch folder in which tools run, so that they never see the user's paths or litter a stage."""

    tools: dict[str, Path]
    folder: Path
    logs: Path

    def symlink(self, source: Path, *names: str) -> None:
        for name in names:
            (self.folder / name).symlink_to((source / name).absolute())

    def run(
        self,
        tool: str,
        arguments: Sequence[object],
        makes: str,
        stdin: str | None = None,
        piped: bool = False,
    ) -> Path:
        """Run a tool that must leave something in the file `makes`: its standard output, if `piped`."""
        command, made = [str(self.tools[tool]), *map(str, arguments)], self.folder / makes
        self.logs.mkdir(parents=True, exist_ok=True)
        log_path = self.logs / f"{tool}.log"
        with (
            log_path.open("ab", buffering=0) as log,
            (self.folder / stdin if stdin else Path(os.devnull)).open("rb") as source,
            (made if piped else log_path).open("ab") as sink,
        ):
            log.write(f"$ {' '.join(command)}\n".encode())
            # Moses needs byte order from `sort`, and fast_align gives the same links only on one thread.
            environment = os.environ | {"LC_ALL": "C", "OMP_NUM_THREADS": "1", "PWD": str(self.folder)}
            status = subprocess.call(
                command, cwd=self.folder, env=environment, stdin=source, stdout=sink, stderr=log
            )
        if status or not _has_text(made):
            problem = f"failed with status {status}" if status else f"wrote nothing to {makes}"
            lines = log_path.read_text(encoding="utf-8", errors="backslashreplace").split("\n")
            raise UserError(f"{tool} {problem}. Its log, {log_path}, ends:\n" + "\n".join(lines[-LOG_LINES:]))
        return made


def _has_text(path: Path) -> bool:
    return path.is_file() and any(line.strip() for line in read_lines(path))


@contextmanager
def workbench(moses_root: str | None, scratch: str | None, logs: Path | None) -> Iterator[Workbench]:
    tools, parent = check_tools(moses_root), Path(scratch or tempfile.gettempdir()).resolve()
    if not _plain(parent, "phrase.scratch").is_dir():
        raise UserError(f"{parent} (phrase.scratch) is not a folder.")
    with tempfile.TemporaryDirectory(prefix="moses-", dir=parent) as folder:
        yield Workbench(tools, Path(folder), logs or Path(folder))
