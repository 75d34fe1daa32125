# SPDX-License-Identifier: GPL-2.0-or-later
"""Scripts that were saved with CRLF line ends, and so fail with a message that misleads."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress

NOT_FOUND = 127


def explain(argv: Iterable[str], status: int) -> str:
    """A line to add to the message about a command's failure, or an empty string."""
    if status != NOT_FOUND:
        return ""
    for word in (word for each in argv for word in (each, *re.split(r"[\s;&|()'\"]+", each))):
        if os.path.isfile(word):
            with suppress(OSError), open(word, "rb") as file:
                if re.match(rb"#!.*\r\n", file.readline(1024)):
                    return (f"{word} has CRLF line ends, so a carriage return is part of its "
                            "interpreter's name: convert it with dos2unix")
    return ""
