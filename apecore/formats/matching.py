"""Finding the same file in several folders, to score it."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from apecore.errors import UserError
from apecore.formats.listing import Listing, list_files
from apecore.formats.suffixes import MODULES, suffix, uncompressed

# The plain files that a folder gives for each option, from the likeliest.
SIDES = {"--hyp": ("ape", "hyp", "mt"), "--mt": ("mt",), "--pe": ("pe", "ref", "mt")}


class Match(NamedTuple):
    name: str
    # By option. They are all there unless there is an error.
    paths: dict[str, Path]
    error: str | None = None


def match_files(values: dict[str, Sequence[str]]) -> Iterator[Match]:
    """Each file of `--hyp` with its fellows, and then the files of `--pe` that it lacks."""
    listings = {option: list_files(given, SIDES[option]) for option, given in values.items()}
    for option, listing in listings.items():
        if not listing.files:
            raise UserError(" ".join(listing.failures.values()) or f"{option} names no file to score.")
        yield from (Match(name, {}, cause) for name, cause in listing.failures.items())
    hyp = listings.pop("--hyp")
    hyp.log_skipped()
    fellows = {option: _fellows(hyp, listing) for option, listing in listings.items()}
    for name, path in hyp.files.items():
        paths = {"--hyp": path} | {option: found[name] for option, found in fellows.items() if name in found}
        lacking = " and ".join(option for option in fellows if option not in paths)
        error = f"{path} has no file of its name in {lacking}." if lacking else None
        if not error and suffix(paths["--pe"]) == ".mt" and paths["--pe"] in (path, paths.get("--mt")):
            error = f"{path} has no .pe file in --pe."
        yield Match(str(name), paths, error)
    used = set(fellows["--pe"].values())
    for path in listings["--pe"].files.values():
        if path not in used:
            yield Match(str(path), {}, f"{path} has no file of its name in --hyp.")


def _fellows(wanted: Listing, others: Listing) -> dict[Path, Path]:
    """By their path or else, as for `job.ape.xlf` and `job.final.xlf`, by less of it where that is clear."""
    found: dict[Path, Path] = {}
    names, left = list(wanted.files), dict(others.files)
    for key in (Path, _without_side, _without_last_part):
        ours, theirs = _unique(names, key), _unique(list(left), key)
        found |= {name: left.pop(theirs[shared]) for shared, name in ours.items() if shared in theirs}
        names = [name for name in names if name not in found]
    return found


def _unique(names: list[Path], key: Callable[[Path], Path]) -> dict[Path, Path]:
    groups: dict[Path, list[Path]] = {}
    for name in names:
        groups.setdefault(key(name), []).append(name)
    return {shared: group[0] for shared, group in groups.items() if len(group) == 1}


def _without_side(name: Path) -> Path:
    return uncompressed(name) if suffix(name) in MODULES else uncompressed(name).with_suffix("")


def _without_last_part(name: Path) -> Path:
    """Never a language, or `job.de.po` would be scored against `job.fr.po`."""
    from apecore.languages import language_of_heading

    stem = uncompressed(name).with_suffix("")
    is_language = stem.suffix not in (".mt", ".pe") and language_of_heading(stem.suffix[1:])
    return stem if is_language or not stem.suffix[1:].isalpha() else stem.with_suffix("")
