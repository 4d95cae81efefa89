"""The versions that cached results depend on."""

import os
from functools import cache
from importlib import metadata
from pathlib import Path

from apecore.storage.files import file_digest, value_digest

PIN = "APE_VERSION"
PACKAGES = ("apecore", "moses_wrappers", "neural", "pipeline", "tasks")


@cache
def installed_version(distribution: str) -> str | None:
    try:
        return metadata.version(distribution)
    except metadata.PackageNotFoundError:
        return None


@cache
def package_version() -> str:
    """The commit that was installed, and a digest of the code, since a checkout changes after that."""
    if pinned := os.environ.get(PIN):
        return pinned
    root = Path(__file__).parents[1]
    paths = [path for package in PACKAGES for path in sorted((root / package).rglob("*.*"))]
    digests = [file_digest(path) for path in paths if path.suffix in (".py", ".html", ".css", ".json")]
    return f"{installed_version('chained-ape')} ({value_digest(digests)[:8]})"
