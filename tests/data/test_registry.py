import hashlib
import re
import threading
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, HTTPServer
from types import SimpleNamespace

import pytest

from onevec import OnevecError
from onevec.data import registry
from onevec.data.benchmarks import TATOEBA
from onevec.data.sources import resolve

BODY = b"A line of text.\n" * 500


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.requests += 1
        if self.path == "/dropped" and self.server.requests == 1:
            return
        body = {"/cut": BODY[:100], "/corrupt": BODY.upper()}.get(self.path, BODY)
        body = BODY[:100] if self.path == "/dropped" and self.server.requests == 2 else body
        busy = self.path == "/swamped" or (self.path == "/busy" and self.server.requests < 3)
        self.send_response(429 if busy else 404 if self.path == "/gone" else 200)
        if self.server.requests == 1:
            self.send_header("Retry-After", "5")
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write(body)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def waits(monkeypatch):
    monkeypatch.setattr(registry, "time", SimpleNamespace(sleep=(waits := []).append))
    return waits


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        server.requests = 0
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        yield server
        server.shutdown()


def served(server, name):
    url = f"http://127.0.0.1:{server.server_port}/{name}"
    checksum = hashlib.sha256(BODY).hexdigest()
    return replace(registry.registry()[0], path="owner/repo/a.txt", url=url, sha256=checksum)


def test_downloads_once(server):
    file = served(server, "whole")
    assert registry.fetch(file).read_bytes() == BODY
    assert registry.fetch(file) == registry.data_folder() / "owner/repo/a.txt"
    assert server.requests == 1


@pytest.mark.parametrize("name", ["cut", "corrupt", "gone"])
def test_a_bad_download_leaves_nothing(server, name):
    with pytest.raises(OnevecError, match="download failed"):
        registry.fetch(served(server, name))
    assert not [path for path in registry.data_folder().rglob("*") if path.is_file()]


def test_a_busy_server_is_asked_again_after_the_wait_that_it_names(server, waits):
    with pytest.raises(OnevecError, match=r"(?s)429.*Run the same command again"):
        registry.fetch(served(server, "swamped"))
    server.requests = 0
    assert registry.fetch(served(server, "busy")).read_bytes() == BODY
    assert waits == [5, 8, 30, 60, 5, 8]


def test_a_connection_that_drops_before_or_in_the_answer_is_made_again(server, waits):
    assert registry.fetch(served(server, "dropped")).read_bytes() == BODY and waits == [2, 8]


def test_a_damaged_copy_is_replaced_only_by_a_good_one(server, write):
    path = write("data/owner/repo/a.txt", "damaged")
    with pytest.raises(OnevecError, match="has the wrong checksum"):
        registry.fetch(served(server, "cut"))
    assert path.read_text() == "damaged"
    assert registry.fetch(served(server, "whole")).read_bytes() == BODY
    assert [kept.read_text() for kept in path.parent.glob("*.replaced")] == ["damaged"]


def test_offline_says_which_file_goes_where(server, waits):
    file = served(server, "whole")
    server.shutdown()
    server.server_close()
    with pytest.raises(OnevecError) as error:
        registry.fetch(file)
    assert file.url in str(error.value) and not waits
    assert f"save it as {registry.data_folder() / file.path}" in str(error.value)


def test_every_file_is_pinned():
    for file in registry.registry():
        assert re.search(r"/[0-9a-f]{40}/", file.url)
        assert re.fullmatch(r"[0-9a-f]{64}", file.sha256)
    assert len(TATOEBA) == 112


def test_every_training_file_belongs_to_a_source():
    sources = resolve(registry.collections("training"), [])
    training = {file.path for file in registry.registry() if file.use == "training"}
    assert {path for source in sources for path in source.path} == training
