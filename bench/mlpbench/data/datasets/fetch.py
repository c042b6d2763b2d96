"""Download a dataset's upstream files, check them, and prepare them."""

import io
import shutil
import zipfile
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import urlparse
from urllib.request import url2pathname

import pooch
import requests

from mlpbench.core.errors import InputError, MlpbenchError, RunError
from mlpbench.core.writing import atomic_write
from mlpbench.data.datasets import prepare
from mlpbench.data.datasets.catalogue import CATALOGUE, Entry, cache_folder

RETRIES = 2
TIMEOUT_SECONDS = 20

# Where a web mirror may keep a dataset's files, beside its top level.
MIRROR_SUBFOLDERS = {"nist-1992": "sd19", "nist": "mnist", "nist-full": "qmnist"}


def fetch(name: str, mirror: str | None = None, progress: bool = False) -> Path:
    """Returns the prepared file. Upstream files that are cached and intact are not downloaded again."""
    entry = CATALOGUE[name]
    if not (entry.upstream or mirror):
        raise InputError(
            f"{name} is bundled, so it needs no fetching. No server has its source; to prepare it again, pass a "
            f"folder that holds {', '.join(entry.sha256)} as --mirror"
        )
    pooch.get_logger().setLevel("ERROR")
    store = pooch.Pooch(cache_folder() / "upstream", entry.upstream or "/", entry.sha256, retry_if_failed=RETRIES)
    download = _downloader(name, mirror, progress)
    try:
        sources = [_retrieve(store, entry, file, download, mirror) for file in entry.sha256]
    except MlpbenchError:
        if mirror or not entry.archive:
            raise
        sources = [_retrieve(store, entry, file, _from_archive(entry.archive), entry.archive) for file in entry.sha256]
    prepared = cache_folder() / entry.file
    with atomic_write(prepared) as file:
        getattr(prepare, entry.prepared_by)(sources, file)
    return prepared


def _retrieve(store: Any, entry: Entry, file: str, download: Callable[..., None], mirror: str | None) -> Path:
    source = mirror or entry.upstream
    try:
        return Path(store.fetch(file, downloader=download))
    except (requests.RequestException, _NotInMirrorError) as error:
        origin = f" (from {entry.upstream})" if entry.upstream else ""
        raise InputError(
            f"cannot get {file} from {source} ({_reason(error)}). Put {', '.join(entry.sha256)}{origin} "
            "in a folder or on a server, and pass it as --mirror"
        ) from error
    except ValueError as error:
        raise RunError(
            f"{file} from {source} has the wrong checksum and was discarded; try again, or use another --mirror"
        ) from error


class _NotInMirrorError(Exception):
    """Not a ValueError, which pooch would retry."""


def _reason(error: Exception) -> str:
    if isinstance(error, requests.HTTPError):
        return f"HTTP {error.response.status_code}"
    return str(error) if isinstance(error, _NotInMirrorError) else type(error).__name__


def _from_archive(address: str) -> Callable[..., None]:
    def download(url: str, output: str, _store: Any) -> None:
        response = requests.get(address, timeout=TIMEOUT_SECONDS)
        response.raise_for_status()
        try:
            Path(output).write_bytes(zipfile.ZipFile(io.BytesIO(response.content)).read(url.rpartition("/")[2]))
        except (zipfile.BadZipFile, KeyError) as error:
            raise _NotInMirrorError("no archive with that file") from error

    return download


def _downloader(name: str, mirror: str | None, progress: bool) -> Callable[..., None]:
    from_web = pooch.HTTPDownloader(progressbar=progress, timeout=TIMEOUT_SECONDS, chunk_size=1 << 16)
    if mirror is None:
        return from_web  # type: ignore[no-any-return]
    address = urlparse(mirror)

    def from_web_mirror(url: str, output: str, store: Any) -> None:
        base, file = mirror.rstrip("/"), url.rpartition("/")[2]
        try:
            from_web(f"{base}/{file}", output, store)
        except requests.HTTPError:
            from_web(f"{base}/{MIRROR_SUBFOLDERS.get(name, name)}/{file}", output, store)

    def from_folder(url: str, output: str, _store: Any) -> None:
        folder = Path(url2pathname(address.path) if address.scheme == "file" else mirror).expanduser()
        found = next(folder.rglob(url.rpartition("/")[2]), None)
        if found is None:
            raise _NotInMirrorError("no such file" if folder.is_dir() else "no such folder")
        shutil.copyfile(found, output)

    return from_web_mirror if address.scheme in ("http", "https") else from_folder
