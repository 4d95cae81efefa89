"""Downloads that retry, and resume where a connection or an earlier run stopped."""

import time
from http.client import HTTPException, IncompleteRead, InvalidURL
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request, urlopen

from apecore.errors import UserError
from apecore.progress import log

WAITS = (0.5, 1, 2, 4, 8, 16)  # Seconds before each retry. An attempt that gets further starts them afresh.
TIMEOUT = 60
PASSING_STATUSES = {408, 416, 429, 500, 502, 503, 504}


def download(url: str, folder: Path) -> Path:
    """Fetch `url` into `folder`, which keeps what is needed to resume, and return the file."""
    folder.mkdir(exist_ok=True)
    whole, part = folder / "whole", folder / "part"
    failures = furthest = 0
    while not whole.exists():
        try:
            _fetch_rest(url, part, folder / "version")
            part.rename(whole)
        except (OSError, HTTPException, ValueError) as error:
            if _size(part) > furthest:
                failures, furthest = 0, _size(part)
            cause = "the connection closed early" if isinstance(error, IncompleteRead) else error
            if failures == len(WAITS) or _is_final(error):
                raise UserError(f"Cannot download {url}: {cause}.") from error
            log.info("%s: %s; trying again", url, cause)
            time.sleep(WAITS[failures])
            failures += 1
    return whole


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _is_final(error: Exception) -> bool:
    if isinstance(error, HTTPError):
        return error.code not in PASSING_STATUSES
    return isinstance(error, ValueError | InvalidURL)


def _fetch_rest(url: str, part: Path, version: Path) -> None:
    headers = {"User-Agent": "chained-ape"}
    if _size(part):
        headers["Range"] = f"bytes={_size(part)}-"
        if _size(version):
            headers["If-Range"] = version.read_text()  # If the file has changed, the server sends all of it.
    try:
        response = urlopen(Request(url, headers=headers), timeout=TIMEOUT)
    except HTTPError as error:
        if error.code == 416:  # What we have is not the start of this file.
            part.unlink(missing_ok=True)
        raise
    resumed = response.status == 206
    with response, part.open("ab" if resumed else "wb") as file:
        if not resumed:
            version.write_text(response.headers["ETag"] or response.headers["Last-Modified"] or "")
        while block := response.read1(1 << 20):
            file.write(block)
        if response.length:
            raise IncompleteRead(b"", response.length)
