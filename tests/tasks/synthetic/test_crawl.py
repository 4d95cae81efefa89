import gzip
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from email.utils import formatdate
from http.server import BaseHTTPRequestHandler, HTTPServer
from itertools import pairwise

import pytest

from apecore.crawl import download as downloading
from apecore.crawl.download import download
from apecore.crawl.settings import SyntheticSettings
from apecore.errors import UserError
from apecore.storage.lines import read_lines
from tasks.job import Recipe
from tasks.synthetic.crawl import Select

CONTENT = bytes(range(256)) * 40


class Handler(BaseHTTPRequestHandler):
    """Serves `server.files`, after the statuses and the "cut" connections listed in `server.faults`.

    A string of another kind is a 503 with that Retry-After.
    """

    def do_GET(self):
        server, body = self.server, self.server.files.get(self.path)
        server.requests.append((self.path, self.headers["Range"]))
        server.times.append(downloading.time.time())
        fault = server.faults.pop(0) if server.faults else None if body else 404
        if isinstance(fault, int):
            return self.send_error(fault)
        if fault not in (None, "cut"):
            self.send_response(503)
            self.send_header("Retry-After", fault)
            return self.end_headers()
        version = f'"{hash(body)}"'
        resumes = server.ranges and self.headers["Range"] and self.headers["If-Range"] == version
        body = body[int(self.headers["Range"][6:-1]) :] if resumes else body
        self.send_response(206 if resumes else 200)
        self.send_header("ETag", version)
        self.send_header("Content-Length", str(len(body)))
        self.end_headers()
        self.wfile.write(body[:1000] if fault else body)

    def log_message(self, *_):
        pass


class Clock:
    """Time that passes only in sleep."""

    now = 1e9

    def time(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


def fetch(server, folder, name="file"):
    return download(f"{server.url}/{name}", folder, folder / "turns").read_bytes()


def gaps(server):
    return [later - earlier for earlier, later in pairwise(server.times)]


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(downloading, "time", Clock())
    monkeypatch.setenv("no_proxy", "*")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.files, server.faults, server.requests, server.ranges = {"/file": CONTENT}, [], [], True
        server.url, server.times = f"http://127.0.0.1:{server.server_port}", []
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()


@pytest.fixture
def shards(corpus):
    lines = (corpus / "mono.txt").read_bytes().splitlines(keepends=True)
    return [gzip.compress(b"".join(lines[start : start + 500])) for start in (0, 500, 1000)]


@pytest.fixture
def select(make_job, server):
    def make(monolingual, **settings):
        synthetic = SyntheticSettings(**{"select": 100, "base_url": server.url} | settings)
        return Select(make_job(monolingual=str(monolingual), recipe=Recipe(synthetic=synthetic)))

    return make


@pytest.mark.parametrize("ranges", [True, False])
def test_a_download_retries_and_resumes(server, tmp_path, ranges):
    server.faults, server.ranges = [503, "cut", "cut"], ranges
    assert fetch(server, tmp_path) == CONTENT
    assert server.requests[-1][1] == ("bytes=2000-" if ranges else "bytes=1000-")


@pytest.mark.parametrize("content", [CONTENT, CONTENT[::-1]], ids=["same", "changed"])
def test_a_later_run_resumes_and_never_mixes_two_versions(server, tmp_path, content):
    server.faults = ["cut", *[500] * 5]
    with pytest.raises(UserError, match=r"/file: HTTP Error 500"):
        fetch(server, tmp_path)
    server.files["/file"] = content
    assert fetch(server, tmp_path) == content
    assert server.requests[-1][1] == "bytes=1000-"


def test_a_long_burst_of_throttling_is_outlasted(server, tmp_path):
    server.faults = [503, 429] * 15
    assert fetch(server, tmp_path) == CONTENT
    assert gaps(server) == [1, 2, 4, 8, 16, 32, *[60] * 24]


def test_retry_after_is_obeyed_as_seconds_or_a_date_and_nonsense_is_not(server, tmp_path):
    server.faults = ["120", formatdate(Clock.now + 420, usegmt=True), "soon", "-5", "nan"]
    assert fetch(server, tmp_path) == CONTENT
    assert gaps(server) == [120, 300, 4, 8, 16]


@pytest.mark.parametrize(("faults", "cause"), [(["86400"], "pause of 86,400 s"), (["600"] * 7, "Error 503")])
def test_no_download_waits_for_more_than_an_hour(server, tmp_path, faults, cause):
    server.faults = list(faults)
    with pytest.raises(UserError, match=f"{cause}.*resumes"):
        fetch(server, tmp_path)
    assert len(server.times) == len(faults)
    assert fetch(server, tmp_path) == CONTENT
    assert server.times[-1] - Clock.now <= 3601


def test_a_pause_that_one_worker_was_asked_for_binds_the_others(server, tmp_path, monkeypatch):
    def let_another_worker_in(seconds):
        monkeypatch.setattr(downloading.time, "sleep", sleep)
        download(f"{server.url}/file", tmp_path / "other", tmp_path / "turns")

    server.faults, sleep = ["120"], downloading.time.sleep
    monkeypatch.setattr(downloading.time, "sleep", let_another_worker_in)
    assert fetch(server, tmp_path) == CONTENT
    assert gaps(server) == [120, 1]


def test_workers_take_turns(server, tmp_path, monkeypatch):
    monkeypatch.setattr(downloading, "time", time)
    monkeypatch.setattr(downloading, "INTERVAL", 0.05)
    url, started = f"{server.url}/file", time.time()
    with ThreadPoolExecutor(4) as workers:
        list(workers.map(lambda name: download(url, tmp_path / name, tmp_path / "turns"), "abcd"))
    assert [at >= started + 0.05 * turn for turn, at in enumerate(server.times)] == [True] * 4


def test_a_missing_file_is_not_retried(server, tmp_path):
    with pytest.raises(UserError, match=r"/missing: HTTP Error 404"):
        fetch(server, tmp_path, "missing")
    assert len(server.requests) == 1


def test_a_new_shard_of_a_list_is_the_only_one_downloaded_and_cleaned(
    server, shards, select, build, tmp_path
):
    paths = [f"crawl-data/CC/{number}.txt.gz" for number in range(3)]
    server.files = {f"/{path}": shard for path, shard in zip(paths, shards, strict=True)}
    server.files["/crawl-data/CC/wet.paths.gz"] = gzip.compress("\n".join(paths).encode())
    url = f"{server.url}/crawl-data/CC/wet.paths.gz"
    assert build(select(url, max_shards=2)).count("crawl-clean") == 2
    server.requests.clear()
    assert build(select(url)) == ["crawl-clean", "crawl-deduplicate", "crawl-select"]
    assert server.requests == [(f"/{paths[2]}", None)]
    assert build(select(url, ranking="kenlm")) == ["crawl-select"]
    (tmp_path / "wet.paths").write_text("\n".join(paths))
    assert build(select(tmp_path / "wet.paths")) == ["crawl-list"]
    assert not list(tmp_path.rglob("download"))


def test_a_truncated_shard_is_named_and_fetched_again_alone(server, shards, select, build):
    server.files = {"/0.gz": shards[0], "/1.gz": shards[1][:-100]}
    stage = select(f"{server.url}/0.gz,{server.url}/1.gz")
    with pytest.raises(UserError, match=r"/1\.gz is truncated"):
        build(stage)
    server.files["/1.gz"] = shards[1]
    build(stage)
    assert [path for path, _ in server.requests] == ["/0.gz", "/1.gz", "/1.gz"]


@pytest.mark.parametrize("ranking", ["contrast", "kenlm"])
def test_the_domain_comes_first_and_the_funnel_counts_every_drop(select, build, corpus, tmp_path, ranking):
    in_domain = [line for line in read_lines(corpus / "train.pe") if len(line) > 40][:20]
    held_out = [max(read_lines(corpus / f"{split}.pe"), key=len) for split in ("dev", "test")]
    other = [f"Am Wochenende wandern wir mit {count} Freunden durch den Wald." for count in range(20)]
    english = "The weather was lovely for the whole of the weekend."
    (tmp_path / "a.txt").write_text("\n".join([*other, *held_out, *in_domain]), encoding="utf-8")
    (tmp_path / "b.txt").write_text("\n".join([english, "Menü", *in_domain[:3]]), encoding="utf-8")
    build(stage := select(tmp_path / "*.txt", ranking=ranking))
    selected = list(read_lines(*stage.parts()))
    assert (set(selected[:20]), set(selected[20:])) == (set(in_domain), set(other))
    assert {reason: count for reason, count in stage.funnel() if count} == {
        "lines read": 47,
        "not well-formed": 1,
        "duplicate": 3,
        "in dev or test": 2,
        "in another language": 1,
    }


@pytest.mark.parametrize(
    ("text", "cause"), [("", "it is empty"), ("The weather was lovely all week.", "1 in another language")]
)
def test_a_crawl_without_a_usable_line_says_why(select, build, tmp_path, text, cause):
    (tmp_path / "crawl.txt").write_text(text)
    with pytest.raises(UserError, match=rf"crawl\.txt .*{cause}"):
        build(select(tmp_path / "crawl.txt"))
