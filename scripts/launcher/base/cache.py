# SPDX-License-Identifier: GPL-2.0-or-later
"""The cache: directories that are named by their inputs and shared by concurrent launchers.

Each directory has two lock files. A launcher holds a shared lock on the .use file until it exits,
which stops other launchers from pruning the directory. It holds an exclusive lock on the .change
file while it changes the directory. Pruning removes the lock files too, so whoever gets a lock
checks that its file still has a name.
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


def _lock(path: Path, purpose: str, how: int) -> int:
    while True:
        lock = os.open(path.with_suffix(f".{purpose}"), os.O_RDWR | os.O_CREAT, 0o666)
        with ExitStack() as cleanup:
            cleanup.callback(os.close, lock)
            fcntl.flock(lock, how)
            if os.fstat(lock).st_nlink:
                cleanup.pop_all()
                return lock


def _stamp(path: Path) -> Path:
    return path.with_suffix(".done")


def _claim(kind: str, key: str) -> Path:
    path = home() / kind / key
    path.parent.mkdir(parents=True, exist_ok=True)
    os.utime(_lock(path, "use", fcntl.LOCK_SH))
    return path


def _remove_unless_in_use(path: Path) -> None:
    with suppress(BlockingIOError), ExitStack() as cleanup:
        cleanup.callback(os.close, _lock(path, "use", fcntl.LOCK_EX | fcntl.LOCK_NB))
        _stamp(path).unlink(missing_ok=True)
        shutil.rmtree(path, ignore_errors=True)
        for suffix in (".log", ".change", ".use"):
            path.with_suffix(suffix).unlink(missing_ok=True)


def _prune(kind: Path, keep: float, cost: Callable[[Path], int] = lambda _: 1) -> None:
    """Keep the most recently used directories, up to a total cost, and those that are in use."""
    last_use = {}
    for lock in kind.glob("*.use"):
        with suppress(FileNotFoundError):
            last_use[lock.with_suffix("")] = lock.stat().st_mtime
    for path in sorted(last_use, key=last_use.__getitem__, reverse=True):
        with suppress(FileNotFoundError):
            keep -= cost(path) if path.exists() else 0
        if keep < 0 or not path.exists():
            _remove_unless_in_use(path)


@contextmanager
def _changing(path: Path) -> Iterator[None]:
    try:
        lock = _lock(path, "change", fcntl.LOCK_EX | fcntl.LOCK_NB)
    except BlockingIOError:
        say(f"waiting for another launcher that is building {path.parent.name}")
        lock = _lock(path, "change", fcntl.LOCK_EX)
    try:
        yield
    finally:
        os.close(lock)


@contextmanager
def _filling(path: Path) -> Iterator[None]:
    shutil.rmtree(path, ignore_errors=True)
    path.mkdir()
    try:
        yield
    except BaseException:
        shutil.rmtree(path, ignore_errors=True)
        raise
    _stamp(path).touch()


@contextmanager
def workspace(kind: str, key: str, keep: int) -> Iterator[Path]:
    """A directory that keeps its contents between builds, held by one launcher at a time."""
    path = _claim(kind, key)
    with _changing(path):
        path.mkdir(exist_ok=True)
        _prune(path.parent, keep)
        yield path


def entry(kind: str, key: str, fill: Callable[[Path, Path], None], keep: int = 8) -> Path:
    """A directory that fill(directory, log) makes once and that never changes afterwards."""
    path = _claim(kind, key)
    if not _stamp(path).exists():
        with _changing(path):
            if not _stamp(path).exists():
                with _filling(path):
                    fill(path, path.with_suffix(".log"))
                _prune(path.parent, keep)
    return path


def find(kind: str, key: str) -> Path | None:
    """The directory that a draft has become, if there is one."""
    path = _claim(kind, key)
    return path if _stamp(path).exists() else None


def discard(path: Path) -> None:
    """Take back a directory that has turned out to be bad, so that it is made again."""
    _stamp(path).unlink(missing_ok=True)


@contextmanager
def draft(kind: str, key: str, most_bytes: int) -> Iterator[Path | None]:
    """An empty directory for files, which can be found once the block has ended without an error.

    Unlike entry(), this never waits. It yields None if another launcher has been quicker.
    """
    path = _claim(kind, key)
    with ExitStack() as cleanup:
        try:
            cleanup.callback(os.close, _lock(path, "change", fcntl.LOCK_EX | fcntl.LOCK_NB))
            ours = not _stamp(path).exists()
        except BlockingIOError:
            ours = False
        if not ours:
            yield None
            return
        with _filling(path):
            yield path
    _prune(path.parent, most_bytes, lambda old: sum(file.stat().st_size for file in old.iterdir()))


def _prune_runs(keep: int) -> None:
    for old in sorted(home().glob("runs/????????-??????-*/"), reverse=True)[keep:]:
        with suppress(BlockingIOError, FileNotFoundError), ExitStack() as cleanup:
            lock = os.open(old, os.O_RDONLY)
            cleanup.callback(os.close, lock)
            fcntl.flock(lock, fcntl.LOCK_EX | fcntl.LOCK_NB)
            shutil.rmtree(old)


def prune_run_files(pattern: str, most_bytes: int) -> None:
    """Of the files in runs' folders that match the pattern, keep only the newest."""
    for path in sorted(home().glob(f"runs/*/{pattern}"), reverse=True):
        with suppress(FileNotFoundError):
            if (most_bytes := most_bytes - path.stat().st_size) < 0:
                path.unlink()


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
