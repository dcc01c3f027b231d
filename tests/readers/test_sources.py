import gzip
import hashlib
import http.server
import importlib.util
import io
import threading
from collections import Counter
from pathlib import Path

import pandas as pd
import pytest

from heldout.core.errors import HeldoutError
from heldout.data.sources import download
from heldout.data.sources.builtin import builtin_table
from heldout.data.sources.fetch import fetch
from heldout.project.tracking.sources import fetch_input

TABLE = b"a,label\n1,0\n2,1\n"
PACKED = gzip.compress(TABLE)


class Handler(http.server.BaseHTTPRequestHandler):
    def do_GET(self):
        path, seen = self.path, self.server.seen
        seen[path] += 1
        if path == "/silent":
            self.server.closing.wait(5)
            return
        statuses = {"/moved": 302, "/loop": 302, "/gone": 404, "/down": 503, "/busy": 503 if seen[path] < 3 else 200}
        lengths = {"/cut": 99, "/stall": 99, "/huge": 2**40} | ({"/cut-twice": 99} if seen[path] < 3 else {})
        body = PACKED if path == "/table.csv.gz" else TABLE
        self.send_response(statuses.get(path, 200))
        self.send_header("Location", "/loop" if path == "/loop" else "/table")
        self.send_header("Content-Length", lengths.get(path, len(body)))
        if path in ("/table.csv.gz", "/not-gzip"):
            self.send_header("Content-Encoding", "gzip")
        self.end_headers()
        self.wfile.write(body)
        if path == "/stall":
            self.server.closing.wait(5)

    def log_message(self, *_):
        pass


@pytest.fixture(autouse=True)
def empty_study(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("data/input").mkdir(parents=True)


@pytest.fixture
def server(monkeypatch):
    monkeypatch.setattr(download, "_RETRY", download._RETRY.new(backoff_factor=0))
    monkeypatch.setattr(download, "_TIMEOUT_SECONDS", 0.3)
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.closing, server.url = Counter(), threading.Event(), f"http://127.0.0.1:{server.server_port}"
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield server
        server.closing.set()
        server.shutdown()


@pytest.mark.parametrize("path", ["/table", "/moved", "/busy", "/cut-twice", "/table.csv.gz"])
def test_a_download_follows_redirects_and_retries(server, path):
    assert fetch(server.url + path) == TABLE


@pytest.mark.parametrize("content", [TABLE, PACKED], ids=["of the table", "of the .gz file"])
def test_a_file_that_is_served_as_gzip_passes_its_checksum(server, content):
    assert fetch(f"{server.url}/table.csv.gz#sha256={hashlib.sha256(content).hexdigest()}") == content


@pytest.mark.parametrize(
    ("path", "message", "requests"),
    [
        ("/gone", "answered 404", 1),
        ("/down", "answered 503", 4),
        ("/silent", "timed out", 4),
        ("/stall", "timed out", 4),
        ("/cut", "connection was cut", 4),
        ("/not-gzip", "damaged", 1),
        ("/loop", "redirects without end", 31),
        ("/huge", "limit of 1,073,741,824 bytes", 1),
        ("/table#sha256=" + "0" * 64, f"has the checksum {hashlib.sha256(TABLE).hexdigest()}", 1),
        ("/table#sha256=12", "64 hexadecimal digits", 0),
    ],
)
def test_a_failed_download_says_why(server, path, message, requests):
    with pytest.raises(HeldoutError, match=message):
        fetch(server.url + path)
    assert server.seen.total() == requests


def test_only_files_that_dvc_watches_are_sources():
    Path("elsewhere").mkdir()
    Path("elsewhere/t.csv").write_bytes(TABLE)
    Path("data/input/folder").symlink_to(Path("elsewhere").resolve())
    for source in ("elsewhere/t.csv", "data/input/../../elsewhere/t.csv", "data/input/folder/t.csv"):
        with pytest.raises(HeldoutError, match="Copy the file there, or link it"):
            fetch_input(source)
    Path("data/input/link.csv").symlink_to(Path("elsewhere/t.csv").resolve())
    assert fetch_input("./data/input/link.csv") == TABLE
    with pytest.raises(HeldoutError, match=r"Did you mean 'data/input/link\.csv'"):
        fetch_input("data/input/lnk.csv")


def test_nhanes_follows_its_recipe():
    frame = pd.read_csv(io.BytesIO(builtin_table("builtin:nhanes")))
    assert len(frame) == 5027
    assert (frame == 0).sum().tolist() == [237, 239, 614, 318, 314, 88, 314, 0, 4191]
    sums = [343326, 582422.68, 321160, 474820.5, 251362, 147442.3, 887781, 259547, 836]
    assert frame.sum().tolist() == pytest.approx(sums, abs=1e-6, rel=0)


def test_without_its_package_pima_gives_its_standing_and_both_ways_on(monkeypatch):
    monkeypatch.setattr(importlib.util, "find_spec", lambda _: None)
    with pytest.raises(HeldoutError, match=r"informed consent.*pip install faraway.*your own file or URL"):
        builtin_table("builtin:pima")
