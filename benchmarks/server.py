"""`postedit serve` under 16 clients, beside `PostEditor.edit`, and its memory over time. Needs Linux."""

import os
import re
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import msgspec

from benchmarks.corpora import corpus_parser, parse
from benchmarks.timing import POSTEDIT, Cost, header, row
from pipeline import PostEditor
from pipeline.server.models import WARM_UP

CLIENTS = 16


@contextmanager
def serving(model: Path) -> Iterator[tuple[int, int]]:
    """The server's process id and port."""
    command = [*POSTEDIT, "serve", model, "--port", "0", "--threads", "1"]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = next(line for line in server.stderr if line.startswith("Serving"))
            yield server.pid, int(line.rpartition(":")[2])
        finally:
            server.terminate()


def ask(port: int, path: str, bodies: list[dict]) -> list[dict]:
    """The replies, none of which may be an error."""
    replies = [b""] * len(bodies)

    def client(first: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port)) as connection:
            for index in range(first, len(bodies), CLIENTS):
                body = msgspec.json.encode(bodies[index])
                connection.request("POST", path, body, {"Content-Type": "application/json"})
                response = connection.getresponse()
                replies[index] = response.read()
                assert response.status == 200, replies[index]

    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))
    return list(map(msgspec.json.decode, replies))


def batches(mt: list[str], src: list[str], size: int) -> list[dict]:
    return [{"mt": mt[at : at + size], "src": src[at : at + size]} for at in range(0, len(mt), size)]


def usage(pid: int) -> Cost:
    """What a running process has cost so far."""
    ticks = sum(map(int, Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()[11:13]))
    kilobytes = int(re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1])
    return Cost(ticks / os.sysconf("SC_CLK_TCK"), 0, kilobytes / 1024, "")


def throughput(model: Path, mt: list[str], src: list[str]) -> None:
    editor = PostEditor.load(model, threads=1)
    editor.edit(WARM_UP, WARM_UP)
    header("Segments a request", "`PostEditor.edit`, segments per CPU second", "The server")
    with serving(model) as (pid, port):
        # Each row has segments of its own, which neither side has seen.
        for at, size in enumerate((1, 10, 100)):
            bodies, started = batches(mt[at::3][:4000], src[at::3][:4000], size), time.process_time()
            expected = [result.text for body in bodies for result in editor.edit(**body)]
            alone, before = time.process_time() - started, usage(pid).cpu_seconds
            replies = ask(port, "/edit", bodies)
            served = usage(pid).cpu_seconds - before
            assert [result["text"] for reply in replies for result in reply["results"]] == expected
            row(size, *(f"{len(expected) / seconds:,.0f}" for seconds in (alone, served)))


def memory(model: Path, mt: list[str], src: list[str], total: int) -> None:
    header("Segments served", "Peak MB")
    with serving(model) as (pid, port):
        row(0, f"{usage(pid).peak_megabytes:.0f}")
        for start in range(0, total, total // 5):
            # Numbered, so that no segment comes twice.
            numbers = range(start, start + total // 5)
            sides = ([f"{side[number % len(side)]} {number}" for number in numbers] for side in (mt, src))
            ask(port, "/edit", batches(*sides, 20))
            row(f"{numbers.stop:,}", f"{usage(pid).peak_megabytes:.0f}")


def main() -> None:
    parser = corpus_parser(__doc__, "apertium")
    parser.add_argument("--model", type=Path, help="in place of a phrase model of the corpus")
    parser.add_argument("--size", type=int, default=100_000, help="segments to serve, for the memory")
    args = parse(parser)
    src, mt, _ = args.corpus.sides("train")
    with tempfile.TemporaryDirectory() as folder:
        model = args.model or Path(folder, "model")
        if not args.model:
            args.corpus.train(model, "--stages", "phrase")
        throughput(model, mt, src)
        memory(model, mt, src, args.size)


if __name__ == "__main__":
    main()
