# SPDX-License-Identifier: GPL-2.0-or-later
"""Usage: python3 -m guests.gallery SEEDS [STACK...]

Under --strict, each bug of tests/gallery/ must fail in 19 of 20 seeds, and correct code in none.
With 0 seeds, everything runs once without --strict, and what the bugs do is only printed.
"""

import argparse
from dataclasses import dataclass

from gallery import programs

from .lib import guests, tap

STACKS = ("mink", "mlx5")
MISTAKE_STATUS = 123

# These depend on which numbers each node hands out, so they mean nothing in loopback. They run
# first, while both nodes have the same history.
NUMBERS = ("own-rkey", "own-qp-number", "short-qp-number", "guess-qp-number")
# These concern one queue, and the peer plays no part.
LOCAL = ("instant-flush", "opcode-after-error")

CANNOT_APPLY = {
    ("mlx5", "stray-immediate"): "libmlx5 never writes imm_data unless there is an immediate",
}


@dataclass
class Outcome:
    seed: str
    statuses: list
    mistakes: int
    output: str

    @property
    def passed(self):
        return not any(self.statuses) and not self.mistakes

    @property
    def broken(self):
        return not set(self.statuses) <= {0, programs.FOUND_WRONG}

    def __str__(self):
        return (f"seed {self.seed}: exit statuses {self.statuses}, "
                f"{self.mistakes} mistakes reported\n{self.output}").rstrip()


def mistakes(nodes, seed):
    return 0 if seed == "off" else sum(node.stats()["mistakes"] for node in nodes)


def run(nodes, program, fixed, seed):
    if seed != "off":
        for node in nodes:
            node.card.execute("qom-set", path=guests.NIC, property="strict", value=seed)
    before = mistakes(nodes, seed)
    jobs = [node.start(f"export MINK_NODES={len(nodes)}; {program.command(fixed)}")
            for node in nodes]
    statuses, outputs = zip(*(job.finish() for job in jobs))
    return Outcome(seed, list(statuses), mistakes(nodes, seed) - before, "".join(outputs))


def expect_never_fails(outcomes):
    failures = [str(outcome) for outcome in outcomes if not outcome.passed]
    tap.expect(not failures, "\n".join(failures))


def report_bug(name, outcomes):
    broken = [str(outcome) for outcome in outcomes if outcome.broken]
    caught = [outcome for outcome in outcomes if not outcome.passed]
    escaped = [outcome.seed for outcome in outcomes if outcome.passed]
    if broken:
        tap.report(name, False, "\n".join(["The program itself went wrong.", *broken]))
    elif outcomes[0].seed == "off":
        print(f"# {name} without --strict: {'no' if escaped else 'yes'}")
        for line in outcomes[0].output.splitlines():
            print(f"#     {line}")
    else:
        remarks = [f"escaped with the seeds {', '.join(escaped)}"] if escaped else []
        tap.report(name, len(escaped) <= len(outcomes) // 20,
                   "\n".join(remarks + [str(outcome) for outcome in caught[:1]]))


def judge(stack, program, where, groups, seeds):
    """Runs the variants on their groups of nodes, at the same time if those are not the same."""
    title = f"{stack}: {program.name} {where}"
    if not tap.wanted(title):
        return
    reason = CANNOT_APPLY.get((stack, program.name))
    has_bug = program.kind != "correct" and not reason
    variants = [True, False] if has_bug else [True]

    def run_seeds(fixed):
        return [run(groups[fixed], program, fixed, seed) for seed in seeds]

    each = map if groups[False] == groups[True] else tap.at_once
    outcomes = dict(zip(variants, each(run_seeds, variants)))
    if has_bug:
        report_bug(f"{title}: the bug fails", outcomes[False])
    elif reason:
        tap.report(f"{title}: the bug fails", True, skip=reason)
    tap.test(f"{title}: {'passes' if program.kind == 'correct' else 'its twin passes'}",
             expect_never_fails, outcomes[True])


def judge_stack(stack, build, count):
    seeds = [str(seed + 1) for seed in range(count)] or ["off"]
    options, statuses = build.options, [0]
    if count:
        options = [*options, "--strict=1"]
        # A selection by MINK_ONLY may hold no mistake that the device can prove.
        statuses = [MISTAKE_STATUS] if tap.wanted("") else [0, MISTAKE_STATUS]
    with guests.boot(stack, stack, options=options, statuses=statuses) as nodes:
        tap.at_once(lambda node: node.run(build.install), nodes)
        everything = sorted(programs.ALL.values(), key=lambda program: program.name not in NUMBERS)
        for program in everything:
            if program.kind != "kernel" and program.name not in LOCAL:
                judge(stack, program, "on two nodes", {False: nodes, True: nodes}, seeds)
        for program in everything:
            if program.name not in NUMBERS:
                judge(stack, program, "in loopback", {False: nodes[:1], True: nodes[1:]}, seeds)


def main():
    parser = argparse.ArgumentParser(usage=__doc__.removeprefix("Usage: "))
    parser.add_argument("seeds", type=int)
    parser.add_argument("stacks", nargs="*", default=STACKS)
    arguments = parser.parse_args()
    with tap.suite():
        build = programs.Build(guests.KERNEL)
        for stack in arguments.stacks:
            judge_stack(stack, build, arguments.seeds)


main()
