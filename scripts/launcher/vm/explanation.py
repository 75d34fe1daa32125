# SPDX-License-Identifier: GPL-2.0-or-later
"""Telling the user what the devices have reported, with both ends of each error joined."""

from collections.abc import Iterator, Sequence

from ..base import link
from .node import Node, State
from .reports import Report

FIRST_FEW = 5
MOST_EVIDENCE = 3
# How far apart the times of two nodes' reports of one event may be, in seconds.
SLACK = 1.0

# Kinds that correct programs often cause come later, whenever they happened.
_RANKS = {"mistake": 0, "command": 2, "drop": 2, "note": 3, "flush": 4}
_ABOUT_A_REQUEST = ("completion", "stuck")


def _sentence(report: Report) -> str:
    repeats = f" ({report.count} times)" * (report.count > 1)
    return f"{report.vf}{report.what}: {report.why}{repeats}"


def _is_at_peer(request: Report, other: Report) -> bool:
    return other.mac == request.peer and other.qpn == request.peer_qpn and other.peer == request.mac


def _is_of_qp(report: Report, other: Report) -> bool:
    return other.mac == report.mac and other.qpn == report.qpn


def _connection(request: Report, reports: Sequence[Report]) -> list[Report]:
    """What else was reported of the packets between a request's QP and its peer."""
    return [other for other in reports if other.kind in ("refusal", "drop", "setback") and (
        _is_at_peer(request, other) or other.kind != "refusal" and _is_of_qp(request, other))]


def _evidence(request: Report, connection: Sequence[Report]) -> list[Report]:
    if request.cause == "refused by the peer":
        return [each for each in connection if each.kind == "refusal"][:1]
    if request.cause == "receiver not ready":
        return [each for each in connection if each.cause == "no receive WQE"]
    if request.cause != "no answer":
        return []
    timely = [each for each in connection if request.kind == "stuck" or (
        request.first - request.waited - SLACK <= each.last and each.first <= request.last + SLACK)]
    return sorted(timely, key=lambda each: -each.last)[:MOST_EVIDENCE]


def _silence(request: Report, nodes: Sequence[Node], nics: int) -> str:
    """Why a peer that has not answered has nothing to say either."""
    peer = next((node for node in nodes for nic in range(nics)
                 if link.mac(node.rank, nic) == request.peer), None)
    if not peer:
        return f"no node has the MAC address {request.peer}, unless one of its VFs has"
    if peer.stack == "rxe":
        return f"{peer.name} runs Soft-RoCE, which keeps no log"
    if peer.state != State.UP:
        return f"{peer.name} is {peer.state}"
    return f"{peer.name} reports nothing of it: it may have been down or paused"


class _Explanation:
    def __init__(self, reports: Sequence[Report], nodes: Sequence[Node], nics: int) -> None:
        self._reports, self._nodes, self._nics = reports, nodes, nics
        self._evidence: dict[Report, list[Report]] = {}
        # A setback is only ever evidence.
        self._covered = {each for each in reports if each.kind == "setback"}
        for request in (each for each in reports if each.kind in _ABOUT_A_REQUEST):
            connection = _connection(request, reports)
            self._evidence[request] = evidence = _evidence(request, connection)
            # The packets behind a refused one are dropped, which needs no words.
            self._covered.update(evidence, (each for each in connection
                                            if evidence and each.kind == "drop"))
        self._flushes = {error: flush for error in reports for flush in reports
                         if error.kind in ("completion", "refusal", "event")
                         and flush.kind == "flush" and _is_of_qp(error, flush)}
        self._covered.update(self._flushes.values())

    def _lines(self, report: Report) -> Iterator[str]:
        yield f"NIC {report.nic}: " * (self._nics > 1) + _sentence(report)
        for each in self._evidence.get(report, []):
            yield f"    {each.node.name}: {_sentence(each)}"
        strays = {each.peer_qpn for each in self._evidence.get(report, [])
                  if _is_at_peer(report, each)} - {0, report.qpn}
        for qpn in strays:
            yield f"    that QP's dest_qp_num is {qpn:#x}, and not {report.qpn:#x}"
        if report.cause == "no answer" and not self._evidence[report]:
            yield f"    {_silence(report, self._nodes, self._nics)}"
        if flush := self._flushes.get(report):
            yield f"    then the QP flushed {flush.count} more, with IBV_WC_WR_FLUSH_ERR"

    def of_node(self, node: Node, most: int | None) -> list[str]:
        own = sorted((each for each in self._reports
                      if each.node is node and each not in self._covered),
                     key=lambda each: (_RANKS.get(each.kind, 1), each.first))
        lines = []
        for report in own[:most]:
            first, *rest = self._lines(report)
            label = f"{report.kind}: " * (report.kind in ("mistake", "note"))
            lines += [label + first, *rest]
        if most and own[most:]:
            lines.append(f"and {len(own) - most} more, which --explain would show")
        return lines


def explain(reports: Sequence[Report], nodes: Sequence[Node], nics: int, whole: bool) -> list[str]:
    """One message for each node that has something to report."""
    explanation = _Explanation(reports, nodes, nics)
    return [f"RDMA errors on {node.name}:" + "".join(f"\n    {line}" for line in lines)
            for node in nodes if (lines := explanation.of_node(node, None if whole else FIRST_FEW))]
