# SPDX-License-Identifier: GPL-2.0-or-later
"""One request on the socket of the launcher's --control."""

import json
import socket


def request(path, words, seconds):
    """Returns the exit status and the output. The first of the words is a rank."""
    with socket.socket(socket.AF_UNIX) as connection:
        connection.settimeout(seconds)
        connection.connect(str(path))
        connection.sendall(json.dumps(words).encode() + b"\n")
        answer = connection.makefile("rb").read()
    return answer[-1], answer[:-1].decode()
