"""Only folders and loopback servers that the tests make are ever contacted."""

import hashlib
import lzma
import os
import shutil
import socket
import threading
from dataclasses import replace
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import numpy as np
import pytest

from mlpbench.data.datasets import fetch
from mlpbench.data.datasets.catalogue import CATALOGUE, bundled_path
from mlpbench.data.datasets.load import load_digits
from support import ROOT

UPSTREAM_COPY = Path(os.environ.get("MLPBENCH_UPSTREAM", ROOT.parent / "shared" / "data"))
IMAGES, LABELS = CATALOGUE["nist-full"].sha256
SERIES = np.tile([0, 1, 2, 3, 4, 4, 6, 7], 25)


class Mirror(SimpleHTTPRequestHandler):
    cut_short = 0

    def copyfile(self, source, output):
        content = source.read()
        Mirror.cut_short -= 1
        output.write(content[: len(content) // 2] if Mirror.cut_short >= 0 else content)

    def log_message(self, *_):
        pass


def idx(array, kind):
    return lzma.compress(bytes([0, 0, kind, array.ndim]) + np.array(array.shape, ">i4").tobytes() + array.tobytes())


@pytest.fixture
def xnist(tmp_path, monkeypatch):
    """A folder of stand-in files in xnist's format, which the catalogue is made to expect."""
    details = np.zeros((len(SERIES), 8), ">i4")
    details[:, 0], details[:, 1] = np.arange(len(SERIES)) % 10, SERIES
    images = np.zeros((len(SERIES), 28, 28), np.uint8)
    images[:, 4:20, 10:18] = np.arange(1, len(SERIES) + 1)[:, None, None]
    files = {IMAGES: idx(images, 0x08), LABELS: idx(details, 0x0C)}
    folder = tmp_path / "mirror" / "qmnist"
    folder.mkdir(parents=True)
    for name, content in files.items():
        (folder / name).write_bytes(content)
    sha256 = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        nowhere = f"http://127.0.0.1:{closed.getsockname()[1]}/"
    monkeypatch.setitem(CATALOGUE, "nist-full", replace(CATALOGUE["nist-full"], sha256=sha256, upstream=nowhere))
    monkeypatch.setattr("pooch.core.time.sleep", lambda _: None)
    monkeypatch.setenv("NO_PROXY", "127.0.0.1")
    return folder


@pytest.fixture
def server(xnist, monkeypatch):
    monkeypatch.setattr(Mirror, "cut_short", 0)
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(Mirror, directory=xnist.parent)) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{running.server_port}"
        running.shutdown()


def cached_files():
    return sorted(path.name for path in Path("cache").rglob("*") if path.is_file())


@pytest.mark.skipif(not UPSTREAM_COPY.is_dir(), reason="needs a copy of the upstream files (MLPBENCH_UPSTREAM)")
@pytest.mark.parametrize("name", [name for name, entry in CATALOGUE.items() if entry.bundled])
def test_fetching_gives_the_bundled_data(cli, name):
    fetched = Path(cli("fetch", name, "--mirror", UPSTREAM_COPY).out.strip())
    if fetched.suffix == ".npz":
        np.testing.assert_equal(dict(np.load(fetched)), dict(np.load(bundled_path(fetched.name))))
    else:
        assert fetched.read_text() == bundled_path(fetched.name).read_text()


@pytest.mark.parametrize("place", ["{server}", "{server}/qmnist/", "{folder}", "{folder}/qmnist", "file://{folder}"])
def test_nist_full_keeps_series_0_to_4(cli, xnist, server, place):
    cli("reproduce", "table1", "--dataset", "nist-full").refused("mlpbench fetch nist-full")
    assert cli("fetch", "nist-full", "--mirror", place.format(server=server, folder=xnist.parent)).code == 0
    digits, kept = load_digits("nist-full"), np.flatnonzero(SERIES <= 4)
    assert digits.labels.tolist() == (kept % 10).tolist()
    assert digits.is_hard.tolist() == (SERIES[kept] == 4).tolist()
    assert digits.images[:, 0, 0].tolist() == (kept + 1).tolist()
    assert {row["name"]: row["rows"] for row in cli("datasets", "--format", "json").json}["nist-full"] == 150


def test_an_interrupted_download_is_retried_and_never_cached(cli, server):
    Mirror.cut_short = 100
    assert cli("fetch", "nist-full", "--mirror", server).code != 0
    assert cached_files() == []
    Mirror.cut_short = fetch.RETRIES
    assert cli("fetch", "nist-full", "--mirror", server).code == 0
    assert cached_files() == ["nist-full.npz", IMAGES, LABELS]


def test_a_corrupt_file_is_never_cached(cli, xnist):
    (xnist / IMAGES).write_bytes(b"an error page")
    outcome = cli("fetch", "nist-full", "--mirror", xnist)
    assert (outcome.code, "checksum" in outcome.err, cached_files()) == (1, True, [])


def test_offline_the_message_names_the_files_and_the_option(cli, xnist):
    cli("fetch", "nist-full").refused(IMAGES, LABELS, "--mirror")
    cli("fetch", "nist-full", "--mirror", "no-such-folder").refused(IMAGES, "no-such-folder", "no such folder")


def test_a_damaged_cache_is_named_and_mended_without_a_download(cli, xnist):
    cli("fetch", "nist-full", "--mirror", xnist)
    Path("cache/nist-full.npz").write_bytes(b"PK\3\4 torn")
    cli("reproduce", "table1", "--dataset", "nist-full").refused("damaged", "fetch nist-full")
    assert cli("fetch", "nist-full").code == 0
    cli("reproduce", "table1", "--dataset", "nist-full").refused("100 main digits")


def test_the_current_archive_serves_when_the_legacy_address_fails(cli, xnist, server, monkeypatch):
    monkeypatch.setitem(CATALOGUE, "nist-full", replace(CATALOGUE["nist-full"], archive=f"{server}/all.zip"))
    labels = (xnist / LABELS).read_bytes()
    (xnist / LABELS).write_bytes(labels + b"x")
    shutil.make_archive(xnist.parent / "all", "zip", xnist)
    assert "wrong checksum" in cli("fetch", "nist-full").err
    (xnist / LABELS).write_bytes(labels)
    shutil.make_archive(xnist.parent / "all", "zip", xnist)
    assert cli("fetch", "nist-full").code == 0
    assert len(load_digits("nist-full")) == 150
