"""A running server, asked over HTTP."""

import shutil
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Event
from urllib.parse import urlencode

import msgspec
import pytest

from apecore.storage.lines import read_lines
from pipeline import PostEditor
from pipeline.server.bodies import MAX_BYTES, MAX_SEGMENTS

GERMAN = {"source": "en", "target": "de"}
JSON = {"Content_Type": "application/json"}
SAVED = Path(__file__).parents[1] / "saved/format-1"


@pytest.fixture(scope="module")
def segments(corpus, phrase_model):
    src, mt = (list(read_lines(corpus / f"test.{side}")) for side in ("src", "mt"))
    results = PostEditor.load(phrase_model).edit(mt, src)
    assert any(result.edits for result in results)
    return src, mt, results


def test_concurrent_clients_get_what_the_library_gives(server, segments):
    def ask(src, mt, _):
        edited = server.ask("/edit", {"mt": [mt], "src": [src], "target_lang": "de"})[1]["results"][0]
        return edited["text"], edited["edits"], server.ask("/translate", {"q": src, **GERMAN})[1]

    with ThreadPoolExecutor(16) as pool:
        answers = list(pool.map(ask, *segments))
    assert answers == [
        (each.text, msgspec.to_builtins(each.edits), {"translatedText": each.text}) for each in segments[2]
    ]


def test_each_language_has_its_model_and_engine(server):
    assert server.ask("/languages")[1] == [
        {"code": "en", "name": "en", "targets": ["de", "pt-BR"]},
        {"code": "de", "name": "de", "targets": []},
        {"code": "pt-BR", "name": "pt-BR", "targets": []},
    ]
    request = {"q": ["LANGUAGE", "", "one\ntwo"], "source": "auto", "target": "pt-br", "api_key": None}
    assert server.ask("/translate", request) == (200, {"translatedText": ["pt_BR", "", "one\ntwo"]})


def test_every_kind_of_form(server):
    fields = {"q": "naïve 日本", "source": "en", "target": "pt-BR"}
    parts = "".join(
        f'--x\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'
        for name, value in fields.items()
    )
    answers = [
        server.ask("/translate", urlencode(fields)),
        server.ask(f"/translate?{urlencode(fields)}", ""),
        server.ask("/translate", "q=naïve 日本&source=en&target=pt-BR".encode()),
        server.ask("/translate", f"{parts}--x--".encode(), Content_Type="multipart/form-data; boundary=x"),
    ]
    assert answers == [(200, {"translatedText": "naïve 日本"})] * 4


@pytest.mark.parametrize(
    ("path", "body", "headers", "status", "message"),
    [
        ("/translate", '{"q": "secret', JSON, 400, "Invalid request"),
        ("/translate", '{"q": "secret \\ud800"}', JSON, 400, "Invalid request"),
        ("/translate", b'{"q": "secret \xff"}', JSON, 400, "Invalid request"),
        ("/translate", "q=secret%FF&source=en&target=de", {}, 400, "utf-8"),
        ("/translate", "secret", {"Content_Type": "multipart/form-data; boundary=x"}, 400, "Invalid"),
        ("/translate", {"q": [1], **GERMAN}, {}, 400, "$.q[0]"),
        ("/translate", GERMAN, {}, 400, "`q`"),
        ("/translate", {"q": "secret", "source": "en", "target": "pt-PT"}, {}, 400, "no model for en to pt"),
        ("/translate", {"q": ["a"] * (MAX_SEGMENTS + 1), **GERMAN}, {}, 413, "5,000 segments"),
        ("/translate", {"q": "a" * 8 * MAX_BYTES, **GERMAN}, {"Connection": "close"}, 413, "bytes"),
        ("/translate", [b"a" * MAX_BYTES, b"a"], {}, 413, "bytes"),
        ("/translate", {"q": "secret FAIL", **GERMAN}, {}, 502, "exit status 3"),
        ("/translate", {"q": ["a"] * 200 + ["secret BLANK"], **GERMAN}, {}, 502, "left blank 1 of 201"),
        ("/translate", {"q": "secret HANG", **GERMAN}, {}, 504, "timed out after 3 seconds"),
        ("/translate?q=secret", None, {}, 405, "Not Allowed"),
        ("/suggest", {"q": "secret", "s": " ", **GERMAN}, {}, 400, "not learnt"),
        ("/edit", '{"mt": ' + "[" * 100_000, {}, 400, "Invalid request"),
        ("/edit", {"mt": ["secret"], "source": ["a"]}, {}, 400, "unknown field `source`"),
        ("/edit", {"mt": ["secret"], "src": ["a"]}, {}, 400, "target language is not given"),
        ("/edit", {"target_lang": "de"}, {}, 400, "give mt, src or both"),
        ("/learn", {"mt": ["secret"], "pe": []}, {}, 400, "mt has 1, pe has 0"),
        ("/learn", {"mt": ["a"], "pe": ["a" * 20_001]}, {}, 413, "20,000 characters"),
        ("/absent", None, {}, 404, "Not Found"),
        ("/suggest", "q=a&s=secret&source=en&target=de", {"Origin": "https://example.org"}, 403, "web pages"),
        ("/learn", {"mt": ["a"], "pe": ["secret"]}, {"Origin": "null"}, 403, "web pages"),
        ("/languages", None, {"Origin": "http://127.0.0.1:1"}, 403, "web pages"),
        ("/languages", None, {"Sec_Fetch_Site": "cross-site"}, 403, "web pages"),
        ("/languages", None, {"Host": "localhost.example.org"}, 403, "--allow-host"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_bad_request_gets_its_cause_and_is_not_logged(server, path, body, headers, status, message):
    answer = server.ask(path, body, **headers)
    assert answer[0] == status and message in answer[1]["error"]
    assert "secret" not in server.log.read_text() and "awk" not in answer[1]["error"]
    assert server.ask("/health") == (200, {"status": "ok", "faults": 0})


def test_openapi_describes_every_route(server):
    description = server.ask("/openapi.json")[1]
    assert {*description["paths"]} == {"/edit", "/learn", "/health", "/translate", "/suggest", "/languages"}
    schema = description["paths"]["/learn"]["post"]["requestBody"]["content"]["application/json"]["schema"]
    assert description["components"]["schemas"][schema["$ref"].split("/")[-1]]["required"] == ["pe"]


def test_a_key_guards_the_text_and_a_kill_loses_nothing_that_was_acknowledged(
    start, phrase_model, engine, segments, tmp_path
):
    model = shutil.copytree(phrase_model, tmp_path / "model")
    options = ["--mt-command", f'test -z "$APE_API_KEY" && {engine}', "--allow-host", "Server"]
    server, (src, mt, _) = start(model, *options, APE_API_KEY="sésame"), segments
    assert server.ask("/languages", Host="server:5000")[0] == 200
    for key in ({}, {"api_key": "sesame"}, {"api_key": ["sésame"]}):
        assert server.ask("/translate", {"q": "a", **GERMAN, **key})[0] == 403
    suggestion = urlencode({"q": src[0], "s": f"{mt[0]} Bitte!", **GERMAN, "api_key": "sésame"})
    assert server.ask("/suggest", suggestion) == (200, {"success": True})
    assert server.ask("/translate", suggestion)[1] == {"translatedText": f"{mt[0]} Bitte!"}
    lesson = {"src": src[1:2], "mt": mt[1:2], "pe": [f"{mt[1]} Danke!"]}
    assert server.ask("/learn", lesson, Authorization="Bearer sésame".encode()) == (
        200,
        {"learnt": 1, "refused": {}},
    )
    server.process.kill()
    results = PostEditor.load(model).edit(mt[:2], src[:2])
    assert [result.text for result in results] == [f"{mt[0]} Bitte!", f"{mt[1]} Danke!"]


def test_a_new_model_is_picked_up_and_a_broken_one_is_not(start, phrase_model, segments, tmp_path):
    model = shutil.copytree(phrase_model, tmp_path / "model")
    server, (src, mt, results), done = start(model), segments, Event()
    before = [result.text for result in results]
    after = [result.text for result in PostEditor.load(SAVED / "editor").edit(mt, src)]
    assert before != after

    def texts():
        return [each["text"] for each in server.ask("/edit", {"mt": mt, "src": src})[1]["results"]]

    def keep_asking():
        while not done.wait(0.02):
            assert texts() in (before, after)

    with ThreadPoolExecutor(2) as pool:
        clients = [pool.submit(keep_asking) for _ in range(2)]
        try:
            (model / "model.json").write_text("{")
            assert texts() == before and server.ask("/health")[1]["faults"] == 1
            model.rename(tmp_path / "old")
            assert texts() == before
            shutil.copytree(SAVED / "editor", tmp_path / "new").rename(model)
            assert texts() == after and server.ask("/health")[1]["faults"] == 0
        finally:
            done.set()
    assert [client.exception() for client in clients] == [None, None]
    assert "--mt-command" in server.ask("/translate", {"q": "a", **GERMAN})[1]["error"]
    server.process.terminate()
    assert server.process.wait() == 143 and "Traceback" not in server.log.read_text()


def test_what_keeps_it_from_starting(postedit, server, tmp_path):
    for options, message in (
        (["--host", "0.0.0.0"], "needs an API key"),
        (["--port", server.port], "Address already in use"),
        (["--port", 0], "is not a model"),
    ):
        result = postedit("serve", tmp_path, *options, check=False, timeout=60)
        assert result.returncode == 1 and message in result.stderr
