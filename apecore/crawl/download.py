"""Downloads that outlast throttling, and resume where a connection or an earlier run stopped."""

import time
from contextlib import suppress
from email.utils import mktime_tz, parsedate_tz
from http.client import HTTPException, IncompleteRead, InvalidURL
from pathlib import Path
from urllib.error import HTTPError
from urllib.parse import urlsplit
from urllib.request import Request, urlopen

from apecore.errors import UserError
from apecore.progress import log
from apecore.storage.files import read_json, value_digest, write_json
from apecore.storage.locks import locked

# All in seconds. Common Crawl says that bursts of 503 are normal, and asks for one request a second at most.
INTERVAL = 1.0
MAX_BACKOFF = 60
# How long to go on trying without getting further, if the server says that it is busy, and if not.
BUSY_PATIENCE, PATIENCE = 3600, 60
TIMEOUT = 60
BUSY_STATUSES = {429, 503}
PASSING_STATUSES = {408, 416, 500, 502, 504, *BUSY_STATUSES}


def download(url: str, folder: Path, turns: Path) -> Path:
    """Fetch `url` into `folder`, which keeps what is needed to resume, and return the file.

    All processes that share the folder `turns` take turns at a server.
    """
    folder.mkdir(exist_ok=True)
    whole, part = folder / "whole", folder / "part"
    backoff, waited, furthest = INTERVAL, 0.0, 0
    while not whole.exists():
        try:
            _fetch_rest(url, part, folder / "version", turns)
            part.rename(whole)
        except (OSError, HTTPException, ValueError) as error:
            if _size(part) > furthest:
                backoff, waited, furthest = INTERVAL, 0, _size(part)
            cause = "the connection closed early" if isinstance(error, IncompleteRead) else str(error)
            if _is_final(error):
                raise UserError(f"Cannot download {url}: {cause}.") from error
            if asked := _retry_after(error):
                cause += f", and the server asks for a pause of {asked:,.0f} s"
            wait = max(backoff, asked)
            is_busy = isinstance(error, HTTPError) and error.code in BUSY_STATUSES
            if waited + wait > (BUSY_PATIENCE if is_busy or asked else PATIENCE):
                raise UserError(
                    f"Cannot download {url}: {cause}. Run the same command later, and it resumes."
                ) from error
            log.info("%s: %s; trying again in %.0f s", url, cause, wait)
            _postpone(url, turns, asked)
            time.sleep(wait)
            backoff, waited = min(2 * backoff, MAX_BACKOFF), waited + wait
    return whole


def _postpone(url: str, turns: Path, seconds: float, if_due: bool = False) -> float:
    """Let nobody ask this server for `seconds`. Return how long it was to be left alone before this."""
    turns.mkdir(exist_ok=True)
    server = urlsplit(url).netloc.rpartition("@")[2]
    path = turns / f"{value_digest(server)[:16]}.json"
    with locked(path.with_suffix(".lock"), server):
        now = time.time()
        left = read_json(path, float) - now if path.exists() else 0
        if left <= (0 if if_due else seconds):
            write_json(path, now + seconds)
    return left


def _retry_after(error: Exception) -> float:
    """The pause that the server asks for, as seconds or as a date, or else 0."""
    value = error.headers.get("Retry-After", "").strip() if isinstance(error, HTTPError) else ""
    with suppress(ValueError, OverflowError):
        date = parsedate_tz(value)
        return max(0, mktime_tz(date) - time.time() if date else float(int(value)))
    return 0


def _size(path: Path) -> int:
    return path.stat().st_size if path.exists() else 0


def _is_final(error: Exception) -> bool:
    if isinstance(error, HTTPError):
        return error.code not in PASSING_STATUSES
    return isinstance(error, ValueError | InvalidURL)


def _fetch_rest(url: str, part: Path, version: Path, turns: Path) -> None:
    headers = {"User-Agent": "chained-ape"}
    if _size(part):
        headers["Range"] = f"bytes={_size(part)}-"
        if _size(version):
            headers["If-Range"] = version.read_text()  # If the file has changed, the server sends all of it.
    while (wait := _postpone(url, turns, INTERVAL, if_due=True)) > 0:
        time.sleep(wait)
    try:
        response = urlopen(Request(url, headers=headers), timeout=TIMEOUT)
    except HTTPError as error:
        if error.code == 416:  # What we have is not the start of this file.
            part.unlink(missing_ok=True)
        raise
    finally:
        _postpone(url, turns, INTERVAL)  # From the answer, since the request may have left late.
    resumed = response.status == 206
    with response, part.open("ab" if resumed else "wb") as file:
        if not resumed:
            version.write_text(response.headers["ETag"] or response.headers["Last-Modified"] or "")
        while block := response.read1(1 << 20):
            file.write(block)
        if response.length:
            raise IncompleteRead(b"", response.length)
