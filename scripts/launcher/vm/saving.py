# SPDX-License-Identifier: GPL-2.0-or-later
"""Saving nodes as templates."""

import os
import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from ..base import host
from ..base.report import say
from . import template
from .cluster import Cluster
from .machine import RAM, nic_path
from .node import Node


def _nic_is_untouched(cluster: Cluster, node: Node) -> bool:
    """A kernel that has the driver built in has already seen the address of its NIC."""
    if node.stack == "rxe":
        return True
    reply = node.process.monitor.execute("qom-get", {"path": nic_path(0), "property": "stats"})
    cluster.collect([reply])
    return not reply.value["commands"]


def _omit(node: Node, nics: int, omit: bool) -> None:
    """Keep the RAM, and the cores of that many NICs, out of the migration stream."""
    node.process.may_stop = omit
    node.process.monitor.set(RAM, "omit-ram", omit)
    for nic in range(nics if node.stack != "rxe" else 0):
        node.process.monitor.set(nic_path(nic), "x-omit-core", omit)


def _write(cluster: Cluster, folders: dict[Node, Path]) -> None:
    """The migration leaves each guest stopped, so its RAM and its disk can follow."""
    with ExitStack() as files:
        def uri(folder: Path) -> str:
            file = files.enter_context((folder / "devices").open("wb"))
            return f"file:{host.path_of(file.fileno())}"

        error = cluster.collect([node.process.monitor.execute("migrate", {"uri": uri(folder)})
                                 for node, folder in folders.items()])
        for node in folders:
            outcome = cluster.await_migration(node.process)
            if outcome.get("status") != "completed":
                error = error or outcome.get("error-desc", "QEMU could not save the guest")
    # QEMU keeps the path of the RAM, to compare the next step with. So that file stays open.
    error = error or cluster.collect(
        [node.process.monitor.set(RAM, "save",
                                  host.path_of(os.open(folder / "ram", os.O_CREAT, 0o666)))
         for node, folder in folders.items()])
    if error:
        raise OSError(error)
    for node, folder in folders.items():
        shutil.copyfile(node.disk, folder / "disk")
        (folder / "console").write_bytes(node.console.since_boot())
        (folder / "variables").write_bytes(node.variables)


def save(cluster: Cluster, keys: Mapping[Node, str], is_anonymous: bool) -> list[Node]:
    """Return the nodes that have been saved. The run goes on without the others' templates.

    An anonymous template suits a node of any rank, and so leaves the NICs' state out.
    """
    omitted_nics = cluster.machine.options.nics if is_anonymous else 0
    folders: dict[Node, Path] = {}
    try:
        with ExitStack() as drafts:
            for node, key in keys.items():
                if is_anonymous and not _nic_is_untouched(cluster, node):
                    continue
                if folder := drafts.enter_context(template.draft(key)):
                    folders[node] = folder
                    _omit(node, omitted_nics, True)
            _write(cluster, folders)
        saved = list(folders)
    except OSError as error:
        say(f"cannot save a template, so the next start will be as slow: {error}")
        saved = []
    for node in folders:
        _omit(node, omitted_nics, False)
        cluster.collect([node.process.monitor.execute("cont")])
    return saved
