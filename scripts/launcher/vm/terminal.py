# SPDX-License-Identifier: GPL-2.0-or-later
"""mink shell: the user's terminal, attached to one node's at a time."""

import contextlib
import os
import termios
import tty
from collections.abc import Iterator
from functools import partial

from ..base.lines import write_all
from ..base.loop import Loop
from .node import Node

# The shell opens the virtio console for reading and writing. As it is a session leader, that makes
# the console its controlling terminal, so that Ctrl-C and job control work.
SHELL = ["sh", "-c", "exec bash -i <> /dev/hvc0 >&0 2>&0"]

NEXT_NODE = b"\x1d"  # Ctrl-]
BACKLOG = 1 << 16


class Terminal:
    def __init__(self, nodes: list[Node], loop: Loop) -> None:
        self._nodes = nodes
        self._loop = loop
        self._active = nodes[0]
        self._unseen = {node: bytearray() for node in nodes}
        self._typed = bytearray()
        # The latest boot in which each node's shell has printed something.
        self._prompted: dict[Node, int] = {}
        # The size that each node has been told, and in which of its boots.
        self._sizes: dict[Node, tuple[int, os.terminal_size]] = {}
        for node in nodes:
            node.show_terminal = partial(self._show, node)
        loop.watch(0, self._read)

    @contextlib.contextmanager
    def raw(self) -> Iterator[None]:
        with contextlib.ExitStack() as stack:
            if os.isatty(0):
                stack.callback(termios.tcsetattr, 0, termios.TCSADRAIN, termios.tcgetattr(0))
                tty.setraw(0, termios.TCSADRAIN)
            yield

    def forward_input(self) -> None:
        """Send the guest as much of the typed input as it accepts, and any new window size.

        Both wait until the shell has opened its terminal. The guest would discard earlier input.
        An earlier stty would become the terminal's owner, and hang the shell up when it ended.
        """
        ready = [node for node, boot in self._prompted.items() if boot == node.boots]
        if self._typed and self._active in ready:
            with contextlib.suppress(BlockingIOError, ConnectionError):
                del self._typed[:self._active.type(self._typed)]
        if not os.isatty(0):
            return
        size = os.get_terminal_size(0)
        for node in ready:
            if self._sizes.get(node) != (node.boots, size):
                self._sizes[node] = node.boots, size
                node.ask(["stty", "-F", "/dev/hvc0", "rows", str(size.lines),
                          "cols", str(size.columns)])

    def _show(self, node: Node, data: bytes) -> None:
        self._prompted[node] = node.boots
        if node is self._active:
            write_all(1, data)
        else:
            self._unseen[node] += data
            del self._unseen[node][:-BACKLOG]

    def _read(self) -> None:
        data = os.read(0, 4096)
        if not data:
            self._loop.forget(0)
            self._typed += b"\nexit\n"
        elif data == NEXT_NODE and len(self._nodes) > 1:
            self._active = self._nodes[(self._active.rank + 1) % len(self._nodes)]
            write_all(1, f"\r\n[{self._active.name}]\r\n".encode() + self._unseen[self._active])
            self._unseen[self._active].clear()
        else:
            self._typed += data
