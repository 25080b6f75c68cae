"""Download the outside data, pinned by commit and SHA-256, from GitHub or a mirror."""

import os
import shutil
import sys
from collections.abc import Collection
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path, PurePosixPath

import pooch
import requests
from requests.adapters import HTTPAdapter
from urllib3 import BaseHTTPResponse, Retry

from intuphys.errors import InputError
from intuphys.progress import progress

REGISTRY = Path(__file__).with_name("registry")
ORIGIN = "https://raw.githubusercontent.com"
MIRROR_VARIABLE = "INTUPHYS_MIRROR"
CONNECTIONS = 8
RETRIES = 2  # of a transfer that broke or has the wrong checksum
TIMEOUT_SECONDS = 30


class _Patience(Retry):
    """Says why a download is waiting, since a server may ask for many minutes."""

    def sleep(self, response: BaseHTTPResponse | None = None) -> None:
        if response is not None and (seconds := self.get_retry_after(response) or self.get_backoff_time()):
            print(f"The server answered {response.status}; trying again in {seconds:.0f} s.", file=sys.stderr)
        super().sleep(response)


# A busy server gets the time that its Retry-After names, or else pauses that double, six minutes in all.
_WHILE_BUSY = _Patience(
    total=9, connect=0, read=0, other=0, status_forcelist=(429, 500, 502, 503, 504), backoff_factor=1
)


def pinned_files(dataset: str) -> dict[str, str]:
    """Map each `<owner>/<repo>/<commit>/<path>` of a data set to its SHA-256."""
    lines = (REGISTRY / f"{dataset}.txt").read_text(encoding="utf-8").splitlines()
    return dict(map(str.split, lines))


def download(dataset: str, folder: Path, names: Collection[str] | None = None) -> Path:
    """Put a data set's files (or just `names`) in `folder` under their bare names.

    Files that are already there with the right checksum are kept.
    """
    base = (os.environ.get(MIRROR_VARIABLE) or ORIGIN).rstrip("/")
    remote = base.startswith(("http://", "https://"))
    checksums = pinned_files(dataset)
    paths = {PurePosixPath(path).name: path for path in checksums}
    wanted = list(paths if names is None else names)
    folder.mkdir(parents=True, exist_ok=True)
    pooch.get_logger().setLevel("WARNING")
    store = pooch.create(
        path=folder,
        base_url="",
        registry={name: f"sha256:{checksums[path]}" for name, path in paths.items()},
        urls={name: f"{base}/{path}" for name, path in paths.items()},
        retry_if_failed=RETRIES if remote else 0,
    )

    def fetch(name: str) -> None:
        try:
            store.fetch(name, downloader=_get if remote else _copy)
        except (OSError, ValueError) as error:
            # The errors of `requests` are OSErrors; pooch raises ValueError for a wrong checksum.
            cause = error if isinstance(error, OSError) else "its SHA-256 is not the pinned one"
            raise InputError(
                f"Could not get {paths[name]} from {base}: {cause}\n"
                f"Set {MIRROR_VARIABLE} to a folder or URL that holds a good copy at that path."
            ) from error

    with ThreadPoolExecutor(CONNECTIONS if remote else 1) as pool:
        for _ in progress(pool.map(fetch, wanted), f"Fetching {dataset}", total=len(wanted)):
            pass
    return folder


def _get(url: str, destination: str, _store: pooch.Pooch) -> None:
    with requests.Session() as session, Path(destination).open("wb") as file:
        session.mount("http://", HTTPAdapter(max_retries=_WHILE_BUSY))
        session.mount("https://", HTTPAdapter(max_retries=_WHILE_BUSY))
        response = session.get(url, timeout=TIMEOUT_SECONDS, stream=True)
        response.raise_for_status()
        file.writelines(response.iter_content(2**20))


def _copy(source: str, destination: str, _store: pooch.Pooch) -> None:
    shutil.copyfile(Path(source).expanduser().absolute(), destination)
