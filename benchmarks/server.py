"""`postedit serve` under 16 clients, beside `PostEditor.edit`. An argument names a model to use."""

import re
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path

import msgspec

from apecore.storage.lines import read_lines
from benchmarks.timing import DATA, LUIGI, POSTEDIT, measure
from pipeline import PostEditor
from pipeline.server.models import WARM_UP

CORPUS = DATA / "apertium-en-es"
APERTIUM = "sed 's/$/\\n/' | apertium -u eng-spa | awk 'NR%2'"
CLIENTS = 16


@contextmanager
def serving(model: Path) -> Iterator[tuple[int, int]]:
    """The server's process id and port."""
    command = [*POSTEDIT, "serve", model, "--port", "0", "--threads", "1", "--mt-command", APERTIUM]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as server:
        try:
            line = next(line for line in server.stderr if line.startswith("Serving"))
            yield server.pid, int(line.rpartition(":")[2])
        finally:
            server.terminate()


def ask(port: int, path: str, bodies: list[dict]) -> tuple[list[dict], float]:
    """The replies, none of which may be an error, and the seconds that they took."""
    replies = [b""] * len(bodies)

    def client(first: int) -> None:
        with closing(HTTPConnection("127.0.0.1", port, timeout=60)) as connection:
            for index in range(first, len(bodies), CLIENTS):
                body = msgspec.json.encode(bodies[index])
                connection.request("POST", path, body, {"Content-Type": "application/json"})
                response = connection.getresponse()
                replies[index] = response.read()
                assert response.status == 200, replies[index]

    started = time.perf_counter()
    with ThreadPoolExecutor(CLIENTS) as pool:
        list(pool.map(client, range(CLIENTS)))
    seconds = time.perf_counter() - started
    return list(map(msgspec.json.decode, replies)), seconds


def batches(mt: list[str], src: list[str], size: int) -> list[dict]:
    return [{"mt": mt[at : at + size], "src": src[at : at + size]} for at in range(0, len(mt), size)]


def cpu_seconds(pid: int) -> float:
    return sum(map(int, Path(f"/proc/{pid}/stat").read_text().split()[13:15])) / 100


def megabytes(pid: int) -> float:
    return int(re.search(r"VmRSS:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def throughput(model: Path, mt: list[str], src: list[str]) -> None:
    editor = PostEditor.load(model, threads=1)
    editor.edit(WARM_UP, WARM_UP)
    print(
        "| Segments a request | Library, a second | Server | Ratio | Ratio by CPU time |\n" + "|---" * 5 + "|"
    )
    with serving(model) as (pid, port):
        # Each row has segments of its own, which neither side has seen.
        for row, size in enumerate((1, 10, 100)):
            bodies = batches(mt[row::3][:8000], src[row::3][:8000], size)
            started, cpu = time.perf_counter(), time.process_time()
            expected = [result.text for body in bodies for result in editor.edit(**body)]
            alone, cpu = time.perf_counter() - started, time.process_time() - cpu
            before = cpu_seconds(pid)
            replies, served = ask(port, "/edit", bodies)
            assert [result["text"] for reply in replies for result in reply["results"]] == expected
            rates = f"{len(expected) / alone:,.0f} | {len(expected) / served:,.0f}"
            print(f"| {size} | {rates} | {alone / served:.2f} | {cpu / (cpu_seconds(pid) - before):.2f} |")
        bodies = [{"q": source, "source": "en", "target": "es"} for source in src[:320]]
        rate = len(bodies) / ask(port, "/translate", bodies)[1]
        print(f"\n/translate with Apertium, one segment a request: {rate:.0f} a second.\n")


def memory(model: Path, mt: list[str], src: list[str]) -> None:
    print("| Segments served | Resident MB |\n|---|---|")
    with serving(model) as (pid, port):
        print(f"| 0 | {megabytes(pid):.0f} |")
        for start in range(0, 100_000, 20_000):
            # Numbered, so that no segment comes twice.
            numbers = range(start, start + 20_000)
            sides = ([f"{side[number % len(side)]} {number}" for number in numbers] for side in (mt, src))
            ask(port, "/edit", batches(*sides, 20))
            print(f"| {numbers.stop:,} | {megabytes(pid):.0f} |", flush=True)


def main(given: list[str]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        model = Path(given[0] if given else Path(folder, "model"))
        if not given:
            data = ["--train", CORPUS / "train", "--dev", CORPUS / "dev", "--stages", "phrase"]
            options = ["--source-lang", "en", "--target-lang", "es", "--output", model]
            measure([*LUIGI, "TrainChainedAPE", *data, *options], cwd=Path(folder))
        sides = [list(read_lines(CORPUS / f"train.{side}")) for side in ("mt", "src")]
        throughput(model, *sides)
        memory(model, *sides)


if __name__ == "__main__":
    main(sys.argv[1:])
