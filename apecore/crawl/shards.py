"""What `--monolingual` names: a comma list of files, folders, globs, URLs and lists of paths."""

import glob
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import urljoin, urlsplit

from apecore.crawl.settings import SyntheticSettings
from apecore.errors import UserError
from apecore.storage.lines import read_lines


def is_url(address: str) -> bool:
    return address.lower().startswith(("http://", "https://"))


def is_list(address: str) -> bool:
    """Whether this is a list of shards, named like Common Crawl's `wet.paths.gz`."""
    return "paths" in Path(urlsplit(address).path if is_url(address) else address).name.split(".")


def absolute(spec: str) -> str:
    return ",".join(
        item if is_url(item) else str(Path(item).expanduser().absolute()) for item in _items(spec)
    )


def resolve(spec: str) -> list[str]:
    """The address of every shard and list. It does not use the network."""
    addresses = [address for item in _items(spec) for address in _matches(item)]
    if not addresses:
        raise UserError(
            "--monolingual is empty. Give it files, globs or URLs of text in the target language."
        )
    return list(dict.fromkeys(addresses))


def read_list(path: Path, address: str, base_url: str) -> Iterator[str]:
    """The shards named by the list at `address`, of which `path` is a copy."""
    for number, line in enumerate(read_lines(path), 1):
        entry = line.strip()
        if not entry:
            continue
        shard = _locate(entry, address, base_url)
        if shard is None:
            raise UserError(f"{address}, line {number}: there is no shard at {entry[:200]}.")
        yield shard


def _items(spec: str) -> list[str]:
    return [item.strip() for item in spec.split(",") if item.strip()]


def _matches(item: str) -> list[str]:
    if is_url(item) or Path(item).is_file():
        return [item]
    pattern = f"{glob.escape(item)}/*" if Path(item).is_dir() else item
    found = sorted(name for name in glob.glob(pattern, recursive=True) if Path(name).is_file())  # noqa: PTH207
    if not found:
        raise UserError(f"--monolingual: no file matches {item}.")
    return found


def _locate(entry: str, address: str, base_url: str) -> str | None:
    if is_url(entry):
        return entry
    if is_url(address):
        # A crawl's paths start at the root of its mirror, and its list lies in one of their folders.
        root, shared, _ = address.partition(f"/{entry.split('/')[0]}/")
        url = urljoin(f"{root}/" if shared else address, entry)
        return url if is_url(url) else None
    for folder in Path(address).parents:
        if (folder / entry).is_file():
            return str(folder / entry)
    chosen = base_url != SyntheticSettings().base_url
    return f"{base_url.rstrip('/')}/{entry}" if chosen or entry.startswith("crawl-data/") else None
