# SPDX-License-Identifier: GPL-2.0-or-later
"""The quick check of each release's interfaces, binaries and records on today's product."""

import contextlib

from guests.lib import guests, tap

from . import binaries, device, launcher_interface, mixes, records, releases

ON_THE_HOST = {
    "launcher options": launcher_interface.options,
    "exit statuses": launcher_interface.statuses_without_guests,
    "the launcher's variables": launcher_interface.host_variables,
    "library calls": binaries.library_calls,
}
ON_THE_DEVICE = {
    "device properties": device.properties,
    "device stats": device.stats,
    "trace events": device.trace_events,
    "fault rules": device.fault_rules,
}
RECORDS = {
    "a stored record opens whole": records.opens_whole,
    "a record by the released minkctl equals today's": records.same_answers,
    "refusals keep their status and syndrome": records.same_refusals,
}


@contextlib.contextmanager
def boot(release, mix, stack):
    with mixes.tree(release, mix) as top, \
            guests.boot(stack, options=["--cpus", "1"], share=top,
                        launcher=top / "scripts/mink") as (node,):
        yield node, top


def selftests(release, mix):
    with boot(release, mix, "mink") as (node, _):
        binaries.run_selftests(release, mix, node)


def first_half(release):
    selftests(release, "provider")
    selftests(release, "module")
    with boot(release, "programs", "vfio") as (node, share):
        records.prepare(release, node, share)
        for name, function in RECORDS.items():
            tap.test(f"{release.version}: {name}", function, node, share)


def second_half(release):
    for name, function in ON_THE_HOST.items():
        tap.test(f"{release.version}: {name}", function, release)
    with device.monitor() as qmp:
        for name, function in ON_THE_DEVICE.items():
            tap.test(f"{release.version}: {name}", function, release, qmp)
    tap.test(f"{release.version}: the example, with the options, variables and trace of a run",
             launcher_interface.example, release)
    selftests(release, "programs")


with tap.suite():
    for each in releases.each():
        # The halves take about equally long, and each has one guest with one CPU at a time.
        tap.at_once(lambda half: half(each), [first_half, second_half])
