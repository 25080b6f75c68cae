import threading
import time
import zipfile
from email.utils import formatdate
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from intuphys.errors import InputError
from intuphys.sources.archive import fetch_archive, unpacked
from intuphys.sources.download import REGISTRY, download, pinned_files

DATASET = "tower_records"
TARGET = "blocks_metadata.txt"


class FaultyHandler(SimpleHTTPRequestHandler):
    """Serves the mirror, spoiling one request for TARGET for each entry of the server's `faults`."""

    def do_GET(self):
        self.server.requests.append(Path(self.path).name)
        if not (self.path.endswith(TARGET) and self.server.faults):
            return super().do_GET()
        fault = self.server.faults.pop()
        if fault == "missing":
            return self.send_error(404)
        if isinstance(fault, tuple):
            status, retry_after = fault
            self.send_response(status)
            if retry_after:
                self.send_header("Retry-After", retry_after)
            return self.end_headers()
        content = Path(self.translate_path(self.path)).read_bytes()
        self.send_response(200)
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content[: len(content) // 2] if fault == "cut off" else content[::-1])

    def log_message(self, *_):
        pass


@pytest.fixture
def server(mirror, monkeypatch):
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(FaultyHandler, directory=mirror)) as running:
        running.faults, running.requests, running.pauses = [], [], []
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("INTUPHYS_MIRROR", f"http://127.0.0.1:{running.server_port}/")
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr("time.sleep", running.pauses.append)
        yield running
        running.shutdown()


def originals(mirror):
    return {Path(path).name: (mirror / path).read_bytes() for path in pinned_files(DATASET)}


def contents(folder):
    return {path.name: path.read_bytes() for path in folder.iterdir()}


@pytest.mark.parametrize("dataset", sorted(path.stem for path in REGISTRY.iterdir()))
def test_every_file_is_pinned_to_a_commit_and_matches_its_checksum(dataset, tmp_path):
    pinned = pinned_files(dataset)
    assert {len(path.split("/")[2]) for path in pinned} == {40}
    assert len(list(download(dataset, tmp_path).iterdir())) == len(pinned)


def test_http_gives_the_original_bytes_and_asks_only_once(server, mirror, tmp_path):
    download(DATASET, tmp_path)
    download(DATASET, tmp_path)
    assert contents(tmp_path) == originals(mirror)
    assert sorted(server.requests) == sorted(originals(mirror))


@pytest.mark.parametrize("fault", ["cut off", "corrupt"])
def test_a_passing_fault_is_retried(server, mirror, tmp_path, fault):
    server.faults = [fault]
    assert contents(download(DATASET, tmp_path)) == originals(mirror)
    assert server.requests.count(TARGET) == 2


@pytest.mark.parametrize(
    ("faults", "pauses"),
    [
        ([(429, "70")] * 5, [70] * 5),
        ([(503, "3")], [3]),
        ([(429, None)] * 9, [2, 4, 8, 16, 32, 64, 120, 120]),
    ],
)
def test_a_busy_server_is_waited_out(server, mirror, tmp_path, capsys, faults, pauses):
    server.faults = list(faults)
    assert contents(download(DATASET, tmp_path)) == originals(mirror)
    assert server.pauses == pauses
    assert f"answered {faults[0][0]}; trying again in {pauses[0]} s" in capsys.readouterr().err


def test_retry_after_may_be_a_date(server, tmp_path):
    server.faults = [(429, formatdate(time.time() + 600, usegmt=True))]
    download(DATASET, tmp_path, [TARGET])
    assert server.pauses == [pytest.approx(600, abs=60)]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("cut off", "IncompleteRead"), ("corrupt", "SHA-256"), ("missing", "404"), ((429, "1"), "too many 429")],
)
def test_a_lasting_fault_is_named_and_the_next_run_resumes(server, mirror, tmp_path, fault, cause):
    archive = tmp_path / "records.zip"
    server.faults = [fault] * 100
    with pytest.raises(InputError, match=f"(?s){TARGET}.*{cause}.*INTUPHYS_MIRROR"):
        fetch_archive(DATASET, archive)
    assert not archive.exists()
    assert not list(tmp_path.rglob(TARGET))

    server.faults, server.requests = [], []
    fetch_archive(DATASET, archive)
    assert server.requests == [TARGET]
    assert list(tmp_path.iterdir()) == [archive]
    with unpacked(archive) as folder:
        assert contents(folder) == originals(mirror)


def test_without_a_connection_the_error_names_the_file_and_the_variable(server, tmp_path):
    server.shutdown()
    server.server_close()
    with pytest.raises(InputError, match=f"(?s){TARGET}.*INTUPHYS_MIRROR"):
        download(DATASET, tmp_path, [TARGET])


def test_a_damaged_local_copy_is_replaced(mirror, tmp_path):
    (tmp_path / TARGET).write_text("damaged")
    assert contents(download(DATASET, tmp_path)) == originals(mirror)


def test_the_mirror_may_be_a_relative_folder(mirror, tmp_path, monkeypatch):
    monkeypatch.chdir(mirror.parent)
    monkeypatch.setenv("INTUPHYS_MIRROR", mirror.name)
    assert contents(download(DATASET, tmp_path)) == originals(mirror)


def test_a_folder_that_lacks_the_file_is_named(tmp_path, monkeypatch):
    monkeypatch.setenv("INTUPHYS_MIRROR", str(tmp_path / "empty"))
    with pytest.raises(InputError, match=f"(?s){TARGET} from .*empty.*INTUPHYS_MIRROR"):
        download(DATASET, tmp_path, [TARGET])


def test_an_archive_holds_no_trace_of_when_it_was_made(tmp_path):
    fetch_archive(DATASET, tmp_path / "records.zip")
    with zipfile.ZipFile(tmp_path / "records.zip") as archive:
        assert {entry.date_time for entry in archive.infolist()} == {(1980, 1, 1, 0, 0, 0)}
