"""Keep each downloaded data set as one file, so that the workflow tracks a few files, not hundreds."""

import shutil
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from intuphys.sources.download import download, pinned_files
from intuphys.storage import replacing


def fetch_archive(dataset: str, out: Path) -> None:
    """Download a data set into a zip file whose bytes depend on the data alone."""
    # The folder outlives a failed job, so that the next one fetches only what is missing.
    folder = download(dataset, out.with_suffix(".partial"))
    with replacing(out) as temporary, zipfile.ZipFile(temporary, "w") as archive:
        for path in pinned_files(dataset):
            name = PurePosixPath(path).name
            archive.writestr(zipfile.ZipInfo(name), (folder / name).read_bytes())
    shutil.rmtree(folder)


@contextmanager
def unpacked(archive: Path) -> Iterator[Path]:
    """Yield a temporary folder that holds the archive's files."""
    with TemporaryDirectory() as folder:
        shutil.unpack_archive(archive, folder, "zip")
        yield Path(folder)
