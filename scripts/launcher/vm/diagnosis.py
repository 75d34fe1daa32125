# SPDX-License-Identifier: GPL-2.0-or-later
"""After a time-out: which processes each node has left, and what they wait for."""

import re
from collections.abc import Iterator

from ..base.report import say
from .cluster import Cluster
from .node import Answer, State
from .rendezvous import Rendezvous

PATIENCE_SECONDS = 10
MOST_PROCESSES = 20
LONGEST_COMMAND = 200

_PS = ["ps", "-eww", "-o", "pid=,ppid=,sid=,state=,wchan:64=,unit:256=,args="]
_ROW = re.compile(r"^ *(\d+) +(\d+) +(\d+) +(\S) +(\S+) +(\S+) +(.*)", re.MULTILINE)
_KTHREADD = "2"
_HELPERS = re.compile(r"(/bin/sh )?/usr/local/s?bin/mink-(agent|await-listener)\b")

# The kernel functions that processes often sleep in.
_WAITS = {
    "do_wait|sigsuspend": "waits for a child or a signal",
    ".*nanosleep": "sleeps",
    "inet_csk_accept": "waits for a TCP connection",
    "wait_woken|sk_wait_data|.*wait_for_more_packets": "waits for data from a socket or a terminal",
    ".*pipe_read|wait_for_partner": "waits for a pipe's writer",
    ".*pipe_write": "waits for a pipe's reader",
    ".*_poll|poll_.*|do_select|.*epoll.*": "waits for a file descriptor",
    ".*futex.*": "waits for a lock or another thread",
    "ib_uverbs_event_read": "waits for a completion event or an asynchronous event",
    "ucma_get_event": "waits for an rdma_cm event",
}


def _activity(state: str, function: str) -> str:
    # The compiler gives its variants of a function suffixes, such as .isra.0.
    function = function.partition(".")[0]
    if state == "R":
        return "is running, perhaps to poll a CQ"
    if state in "Tt":
        return "is stopped"
    if state == "D":
        return f"waits in the kernel's {function}(), and cannot be interrupted"
    return next((text for names, text in _WAITS.items() if re.fullmatch(names, function)),
                f"waits in the kernel's {function}()")


def _processes(answer: Answer) -> Iterator[str]:
    rows = _ROW.findall(answer.output.decode(errors="replace"))
    ours = {str(answer.job.pid)} | {sid for _, _, sid, *_, args in rows if _HELPERS.match(args)}
    for pid, parent, sid, state, function, unit, args in rows:
        # The system's own processes always wait, so they matter only if they are stuck.
        of_system = _KTHREADD in (pid, parent) or unit.endswith(".service")
        if sid not in ours - {"0"} and pid != "1" and state != "Z" and (
                state == "D" or not of_system):
            asks = re.match(r"(\S*/)?mink-(barrier|wait-port|node) ", args)
            activity = "waits for the launcher" if asks else _activity(state, function)
            yield f"{pid} {args[:LONGEST_COMMAND]}: {activity}"


def explain(cluster: Cluster, rendezvous: Rendezvous) -> None:
    answers = {node: node.ask(_PS) for node in cluster.running()}
    cluster.wait_at_most(PATIENCE_SECONDS, lambda: all(each.done for each in answers.values()))
    for node in cluster.nodes:
        for line in rendezvous.describe(node):
            say(f"{node.name} {line}")
        if node.state != State.UP:
            say(f"{node.name} is {node.state}")
        elif not answers[node].done:
            say(f"{node.name} does not answer: its kernel may be stuck")
        elif lines := list(_processes(answers[node])):
            if (more := len(lines) - MOST_PROCESSES) > 0:
                lines[MOST_PROCESSES:] = [f"and {more} more"]
            say(f"{node.name} has these processes left:" + "".join(f"\n    {s}" for s in lines))
        else:
            say(f"{node.name} has no process left")
