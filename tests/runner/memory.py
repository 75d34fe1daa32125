# SPDX-License-Identifier: GPL-2.0-or-later
"""The results of earlier full runs, in the launcher's cache, where `mink clean` removes them.

Each has a folder that is named by the suite and the key of its inputs. The folder holds the log
and result.json, which ends the save and has a checksum of both. Whatever does not match its
checksum is treated as absent, be it half written, damaged, or in another version's format.
"""

import json
import re
import shutil
import time
from dataclasses import astuple, dataclass
from pathlib import Path

from launcher.base import cache
from launcher.base.report import Failure

from .tap import Result

# Enough for about ten full runs that have no result in common.
KEPT = 500


class Unwritable(Exception):
    """A result could not be saved. The message says why."""


@dataclass(frozen=True)
class Remembered:
    results: list[Result]
    seconds: float
    date: str
    log: Path


def _folder(name, key):
    return cache.workspace("test-results", re.sub(r"\W", "-", f"{name}-{key}"), KEPT)


def load(name, key):
    """Returns None if no whole result is stored for this suite and key."""
    try:
        with _folder(name, key) as folder:
            checksum, content = json.loads((folder / "result.json").read_bytes())
            if checksum != cache.digest(key, content, (folder / "log").read_bytes()):
                return None
            results, seconds, date = content
            return Remembered([Result(*fields) for fields in results], seconds, date,
                              folder / "log")
    except (Failure, OSError, TypeError, ValueError):
        return None


def save(name, key, run):
    """Returns the path of the saved log."""
    content = [[list(astuple(result)) for result in run.results], run.seconds,
               time.strftime("%Y-%m-%d %H:%M UTC", time.gmtime())]
    try:
        with _folder(name, key) as folder:
            shutil.rmtree(folder)
            folder.mkdir()
            (folder / "log").write_bytes(run.log)
            (folder / "result.json").write_text(
                json.dumps([cache.digest(key, content, run.log), content]))
            return folder / "log"
    except (Failure, OSError) as error:
        raise Unwritable(str(error)) from error
