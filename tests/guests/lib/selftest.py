# SPDX-License-Identifier: GPL-2.0-or-later
"""Running the programs of tests/selftests/."""

import re

from . import tap

PATIENCE_SECONDS = 900

_RESULT = re.compile(r"(not )?ok \d+ (\S+)(?: # SKIP (.*))?")
_ROUTINE = re.compile(r"# +(RUN|OK|SKIP) |TAP version|1\.\.|# Starting")


def label(nodes):
    return " to ".join(node.stack for node in nodes)


def start(nodes, command, variables=""):
    """Start one program on each node of a group, the first of which is the requester."""
    group = ",".join(str(node.rank) for node in nodes)
    return [node.start(f"MINK_GROUP={group} {variables} mink-test-{command}") for node in nodes]


def _parse(node, status, output):
    """Returns (passed, remarks, reason to skip) by test name."""
    results, remarks = {}, ""
    for line in output.splitlines():
        if match := _RESULT.fullmatch(line):
            results[match[2]] = (not match[1], remarks, match[3])
            remarks = ""
        elif not _ROUTINE.match(line):
            remarks += f"{node}: {line.removeprefix('# ')}\n"
    whole = results and f"\n1..{len(results)}\n" in output
    if not whole or bool(status) == all(passed for passed, _, _ in results.values()):
        results["(program)"] = (False, f"{node}: exit status {status}\n{output}", None)
    return results


def results(nodes, command, variables=""):
    """Yields name, passed, remarks and reason to skip. A test must pass on every node."""
    outcomes = [_parse(node, *job.finish(PATIENCE_SECONDS))
                for node, job in zip(nodes, start(nodes, command, variables))]
    for name in {name: None for outcome in outcomes for name in outcome}:
        passed, remarks, skips = zip(*(outcome.get(name, (False, "", None))
                                       for outcome in outcomes))
        yield name, all(passed), "".join(remarks), next(filter(None, skips), None)


def run(nodes, command, title=None):
    """Report each test of a program, such as "data -v rc_ipv4", as one of the suite's."""
    program = command.split()[0]
    prefix = f"{title or label(nodes)}: {program}"
    if tap.wanted(prefix):
        for name, *result in results(nodes, command):
            tap.report(f"{prefix}.{re.sub(rf'^(global|{program})[.]', '', name)}", *result)


def require(nodes, command, variables=""):
    """Run a program as a step of another test."""
    for name, passed, remarks, skip in results(nodes, command, variables):
        tap.expect(passed and not skip, f"{name} did not pass\n{remarks}")
