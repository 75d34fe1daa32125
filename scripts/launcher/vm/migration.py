# SPDX-License-Identifier: GPL-2.0-or-later
"""mink-node migrate: moving a running guest to a new QEMU."""

import time

from .cluster import MIGRATION_POLL_SECONDS, Cluster
from .node import Node, State
from .process import Process

PATIENCE_SECONDS = 120
SILENCE_SECONDS = 2

# Peers go on sending while the guest stands still, and their QPs retry for only so long.
_PARAMETERS = {"downtime-limit": 50, "max-bandwidth": 1 << 40}
# Slow a guest down if it dirties its memory faster than that can be copied.
_CAPABILITIES = {"capabilities": [{"capability": "auto-converge", "state": True}]}


def _transfer(cluster: Cluster, source: Process, successor: Process) -> str | None:
    uri = {"uri": f"unix:{cluster.machine.scratch}/migration"}
    deadline = time.monotonic() + PATIENCE_SECONDS

    def is_lost() -> bool:
        return bool(successor.failure_cause()) or time.monotonic() > deadline

    listening = successor.monitor.execute("migrate-incoming", uri)
    cluster.wait(lambda: listening.arrived or is_lost())
    error = listening.error or successor.failure_cause() or cluster.collect([
        source.monitor.execute("migrate-set-parameters", _PARAMETERS),
        source.monitor.execute("migrate-set-capabilities", _CAPABILITIES),
        source.monitor.execute("migrate", uri)])
    if error:
        return error

    outcome = cluster.await_migration(source, is_lost)
    while outcome["status"] == "completed" and not is_lost():
        state = successor.monitor.execute("query-status")
        cluster.wait(lambda: state.arrived or is_lost())
        if state.arrived and state.value["status"] != "inmigrate":
            return None
    source.monitor.execute("migrate_cancel")
    if "error-desc" in outcome:
        return f"{outcome['error-desc']}{source.quote_log()}{successor.quote_log()}"
    return successor.failure_cause() or f"it did not finish within {PATIENCE_SECONDS} s"


def _move(cluster: Cluster, node: Node) -> str | None:
    source = node.process
    successor = node.spawn(migrating=True)
    # A stopped QEMU would still take input for its guest, which has already been copied.
    node.channel.detach()
    source.may_stop = True
    error: str | None = "interrupted"
    try:
        error = _transfer(cluster, source, successor)
    finally:
        if error:
            node.end(successor)
            # If the run is ending, it resumes the node as it does any that is paused.
            node.state = State.PAUSED
    if not error:
        node.move_to(successor)
        return None
    cluster.await_migration(source)
    cluster.collect([node.resume()])
    return error


def _move_in_silence(cluster: Cluster, node: Node) -> str | None:
    """Two QEMUs must not share a stream that has frames in it, so both nodes stand still."""
    def is_silent() -> bool:
        return all(each.is_empty(node.rank) for each in cluster.machine.socket_links)

    running = cluster.running()
    cluster.collect([peer.pause() for peer in running if peer is not node])
    deadline = time.monotonic() + SILENCE_SECONDS
    while not is_silent() and time.monotonic() < deadline:
        cluster.run_once(MIGRATION_POLL_SECONDS)
    error: str | None = "it does not take the frames that its link has for it"
    if is_silent():
        error = cluster.collect([node.pause()]) or _move(cluster, node)
    cluster.collect([each.resume() for each in running if each.state == State.PAUSED])
    return error


def migrate(cluster: Cluster, node: Node) -> str | None:
    """Return None, or the reason why the guest goes on where it was."""
    if cluster.machine.options.vfio_user:
        return "with --device vfio-user, QEMU cannot migrate the card"
    if cluster.machine.options.gdb:
        return "a debugger could not follow it"
    return (_move_in_silence if cluster.machine.socket_links else _move)(cluster, node)
