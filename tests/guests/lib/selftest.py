# SPDX-License-Identifier: GPL-2.0-or-later
"""Running the programs of tests/selftests/."""

import re

from . import tap

PATIENCE_SECONDS = 900

_RESULT = re.compile(r"(not )?ok \d+ (\S+)(?: # SKIP (.*))?")
_ROUTINE = re.compile(r"# +(RUN|OK|SKIP) |TAP version|1\.\.|# Starting")
_COLUMNS = re.compile(r"(\S{20,}|.{20}) (\S{25,}|.{25}) (\S*)")

_listings = {}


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


def _list_tests(node, program):
    """The names of all of a program's tests, as its results give them."""
    command = f"MINK_GROUP={node.rank} mink-test-{program} -l"
    _, output = node.start(command).finish()
    _, found, table = output.partition("TEST\n")
    tap.expect(found, f"{command} printed no list:\n{output}")
    names = []
    # A fixture has a block of three columns, in which a long name pushes the later ones right.
    for block in re.split(r"^-+\n", table, flags=re.MULTILINE):
        rows = [_COLUMNS.fullmatch(line).groups() for line in block.splitlines()]
        fixtures, variants, tests = ([cell.strip() for cell in column if cell.strip()]
                                     for column in zip(*rows))
        names += [".".join(filter(None, (fixtures[0], variant, test)))
                  for variant in variants or [""] for test in tests]
    return names


def _report(prefix, program, name, *result):
    tap.report(f"{prefix}.{re.sub(rf'^(global|{program})[.]', '', name)}", *result)


def _report_left_out(node, prefix, program, ran, how):
    if program not in _listings:
        _listings[program] = _list_tests(node, program)
    for name in _listings[program]:
        if name not in ran:
            _report(prefix, program, name, True, "", f"{how}; tests/skips.txt says why")


def skip(nodes, program):
    """Report each test of a program as skipped, where a suite runs it on other nodes only."""
    prefix = f"{label(nodes)}: {program}"
    if tap.wanted(prefix):
        _report_left_out(nodes[0], prefix, program, (), "not run on these nodes")


def run(nodes, command, title=None):
    """Report each test of a program, such as "data -v rc_ipv4", as one of the suite's.

    The tests that the command's options leave out are reported as skipped.
    """
    program, _, options = command.strip().partition(" ")
    prefix = f"{title or label(nodes)}: {program}"
    if not tap.wanted(prefix):
        return
    ran = set()
    for name, *result in results(nodes, command):
        ran.add(name)
        _report(prefix, program, name, *result)
    if options:
        _report_left_out(nodes[0], prefix, program, ran, f"left out by {options}")


def require(nodes, command, variables=""):
    """Run a program as a step of another test."""
    for name, passed, remarks, skip in results(nodes, command, variables):
        tap.expect(passed and not skip, f"{name} did not pass\n{remarks}")
