# SPDX-License-Identifier: GPL-2.0-or-later
"""The cache: directories that are named by their inputs and shared by concurrent launchers.

Each directory has two lock files. A launcher holds a shared lock on the .use file until it exits,
which stops other launchers from pruning the directory. It holds an exclusive lock on the .change
file while it changes the directory. Lock files are never removed, because a launcher that is
waiting for one would then lock the old inode while another locks a new one.
"""

import fcntl
import hashlib
import os
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from .report import Failure, say


def home() -> Path:
    base = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
    path = Path(os.environ.get("MINK_CACHE") or base / "mink").resolve()
    if set(str(path)) & set(":;$"):
        raise Failure(f"the dynamic loader cannot search {path}: "
                      "set MINK_CACHE to a path without ':', ';' or '$'")
    return path


def digest(*inputs: object) -> str:
    return hashlib.sha256(repr(inputs).encode()).hexdigest()[:16]


def _open_lock(path: Path, purpose: str) -> int:
    return os.open(path.with_suffix(f".{purpose}"), os.O_RDWR | os.O_CREAT, 0o666)


def _stamp(path: Path) -> Path:
    return path.with_suffix(".done")


def _claim(kind: str, key: str) -> Path:
    path = home() / kind / key
    path.parent.mkdir(parents=True, exist_ok=True)
    lock = _open_lock(path, "use")
    fcntl.flock(lock, fcntl.LOCK_SH)
    os.utime(lock)
    return path


def _prune(kind: Path, keep: int) -> None:
    """Remove all but the most recently used directories, sparing those in use."""
    paths = [lock.with_suffix("") for lock in kind.glob("*.use") if lock.with_suffix("").exists()]
    paths.sort(key=lambda path: path.with_suffix(".use").stat().st_mtime, reverse=True)
    for path in paths[keep:]:
        lock = _open_lock(path, "use")
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            continue
        else:
            _stamp(path).unlink(missing_ok=True)
            path.with_suffix(".log").unlink(missing_ok=True)
            shutil.rmtree(path, ignore_errors=True)
        finally:
            os.close(lock)


@contextmanager
def workspace(kind: str, key: str, keep: int) -> Iterator[Path]:
    """A directory that keeps its contents between builds, held by one launcher at a time."""
    path = _claim(kind, key)
    lock = _open_lock(path, "change")
    try:
        try:
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            say(f"waiting for another launcher that is building {kind}")
            fcntl.flock(lock, fcntl.LOCK_EX)
        path.mkdir(exist_ok=True)
        _prune(path.parent, keep)
        yield path
    finally:
        os.close(lock)


def entry(kind: str, key: str, fill: Callable[[Path, Path], None], keep: int = 8) -> Path:
    """A directory that fill(directory, log) makes once and that never changes afterwards."""
    path = _claim(kind, key)
    if not _stamp(path).exists():
        with workspace(kind, key, keep):
            if not _stamp(path).exists():
                shutil.rmtree(path)
                path.mkdir()
                fill(path, path.with_suffix(".log"))
                _stamp(path).touch()
    return path


def _prune_runs(keep: int) -> None:
    for old in sorted(home().glob("runs/????????-??????-*/"), reverse=True)[keep:]:
        with suppress(BlockingIOError, FileNotFoundError), ExitStack() as cleanup:
            lock = os.open(old, os.O_RDONLY)
            cleanup.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(old)


def run_folder(keep: int) -> Path:
    """A new directory for a run's logs. It is kept until `keep` newer runs have been made."""
    runs = home() / "runs"
    runs.mkdir(parents=True, exist_ok=True)
    _prune_runs(keep)
    path = Path(tempfile.mkdtemp(prefix=time.strftime("%Y%m%d-%H%M%S-", time.gmtime()), dir=runs))
    fcntl.flock(os.open(path, os.O_RDONLY), fcntl.LOCK_SH)
    return path


def clean() -> None:
    """Empty the cache. Remove only what launchers made, because MINK_CACHE can be any folder."""
    _prune_runs(0)
    for kind in home().glob("*/"):
        _prune(kind, 0)
    if left := [lock for lock in home().glob("*/*.use") if lock.with_suffix("").exists()]:
        say(f"kept {len(left)} folders that running launchers use")
