"""Files that are either whole or absent, and Parquet tables that say what they hold."""

import hashlib
import os
import platform
import shutil
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from functools import cache
from itertools import chain
from pathlib import Path

import pandas as pd
import psutil
import pyarrow as pa
import pyarrow.parquet as pq

from intuphys.errors import InputError, refuse_newer_format

# Of each kind of table; 1 unless listed. Version 2 of the scenes added shapes, which 1 would draw as cuboids.
FORMAT_VERSIONS = {"tower scenes": 2}
# Computers of a cluster share folders, but not process ids.
_PARTIAL = f".partial-{zlib.crc32(platform.node().encode()):x}-"
_KIND_KEY = b"intuphys.kind"
_VERSION_KEY = b"intuphys.format_version"


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a temporary path with the same suffix, which becomes `path` only if the block succeeds.

    The block may make a folder there, if `path` is absent or an empty folder.
    """
    path.parent.mkdir(parents=True, exist_ok=True)
    remove_abandoned(path.parent.absolute())
    partial = path.with_name(f"{_PARTIAL}{os.getpid()}-{path.name}")
    try:
        yield partial
        partial.replace(path)
    finally:
        _remove(partial)


@cache
def remove_abandoned(folder: Path) -> None:
    """Remove what killed processes of this computer left half written."""
    for partial in folder.glob(f"{_PARTIAL}[0-9]*-*"):
        if not psutil.pid_exists(int(partial.name.removeprefix(_PARTIAL).partition("-")[0])):
            _remove(partial)


def _remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path, ignore_errors=True)
    else:
        path.unlink(missing_ok=True)


def write_batches(batches: Iterable[pa.Table], path: Path, kind: str) -> None:
    """Write one or more Arrow tables as one Parquet file, holding one at a time in memory."""
    remaining = iter(batches)
    first = next(remaining)
    stamp = {_KIND_KEY: kind.encode(), _VERSION_KEY: str(FORMAT_VERSIONS.get(kind, 1)).encode()}
    schema = first.schema.with_metadata({**(first.schema.metadata or {}), **stamp})
    with (
        replacing(path) as partial,
        pq.ParquetWriter(partial, schema, compression="zstd", write_page_checksum=True) as writer,
    ):
        for batch in chain([first], remaining):
            writer.write_table(batch)


def read_arrow(path: Path, kind: str) -> pa.Table:
    """Read a table written here, refusing a damaged file, another kind of table or a newer format."""
    try:
        table = pq.ParquetFile(path, page_checksum_verification=True).read(use_threads=False)
    except FileNotFoundError as error:
        raise InputError(f"{path} does not exist.") from error
    except (pa.ArrowInvalid, OSError) as error:
        raise InputError(f"{path} is truncated, damaged or not a Parquet file ({error}).") from error
    stamp = table.schema.metadata or {}
    found = stamp.get(_KIND_KEY, b"no intuphys table").decode()
    if found != kind:
        raise InputError(f"{path} holds {found}, not {kind}.")
    refuse_newer_format(path, int(stamp[_VERSION_KEY]), FORMAT_VERSIONS.get(kind, 1))
    return table


def table_kind(path: Path) -> str | None:
    """What a file holds, if it is a table written here."""
    try:
        return (pq.read_schema(path).metadata or {}).get(_KIND_KEY, b"").decode() or None
    except (pa.ArrowInvalid, OSError):
        return None


def write_table(table: pd.DataFrame, path: Path, kind: str) -> None:
    """Store a data frame, without its index, as Parquet marked with `kind`."""
    write_batches([pa.Table.from_pandas(table, preserve_index=False, nthreads=1)], path, kind)


def read_table(path: Path, kind: str) -> pd.DataFrame:
    """Read a data frame stored by `write_table`."""
    return read_arrow(path, kind).to_pandas(use_threads=False)


def write_csv(table: pd.DataFrame, path: Path) -> None:
    """Write a result table, to six significant digits."""
    with replacing(path) as partial:
        table.to_csv(partial, index=False, float_format="%.6g", lineterminator="\n")


def file_digest(path: Path) -> str:
    """Return the SHA-256 of a file."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
