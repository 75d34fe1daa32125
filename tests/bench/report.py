# SPDX-License-Identifier: GPL-2.0-or-later
"""The samples as Markdown tables."""

from statistics import median

from .measure import CLUSTERS, EDITS, FIGURES, MODEL_STACKS, STACKS, VARIANTS

# The rows that compare the stacks: a title, a measurement, and whether less is better.
SIDE_BY_SIDE = (
    ("`ib_send_lat`, 8 B, typical, µs", "latency", True),
    ("the same, mean, µs", "mean latency", True),
    ("`ib_write_bw`, 64 KiB, MiB/s", "write 65536", False),
    ("`ib_write_bw`, 8 B, messages/s", "rate", False),
    ("`ib_read_bw`, 64 KiB, MiB/s", "read", False),
    ("TCP (rxe: virtio-net), MiB/s", "tcp", False),
    ("`--link socket`: latency, µs", "latency over sockets", True),
    ("`--link socket`: 64 KiB, MiB/s", "write 65536 over sockets", False),
    ("`--link socket`: messages/s", "rate over sockets", False),
    ("`--link tap`: latency, µs", "latency over taps", True),
    ("`--link tap`: 64 KiB, MiB/s", "write 65536 over taps", False),
    ("`--link tap`: messages/s", "rate over taps", False),
    ("in one guest: latency, µs", "latency in one guest", True),
    ("in one guest: 64 KiB, MiB/s", "write 65536 in one guest", False),
    ("in one guest: messages/s", "rate in one guest", False),
    ("with events: latency, µs", "latency with events", True),
    ("with events: `ib_send_bw`, 64 KiB, MiB/s", "send with events", False),
    ("with events: `ib_send_bw`, 8 B, messages/s", "rate with events", False),
)

VFIO_USER = (("`ib_send_lat`, 8 B, µs", "latency"), ("`ib_write_bw`, 64 KiB, MiB/s", "write 65536"),
             ("`ib_write_bw`, 8 B, messages/s", "rate"))

# The rows about mink alone: a title, a measurement, and the measurement to divide it by, if any.
ALONE = (
    ("message rate beside 10,000 idle QPs, as a share", ("rate beside idle QPs", "mink"),
     ("rate alone", "mink")),
    ("message rate over 1,000 busy QPs, as a share", ("rate over busy QPs", "mink"),
     ("rate alone", "mink")),
    ("the least served of 1,000 busy QPs, as a share of the mean", ("least share", "mink"), None),
    ("time for 10 times the QPs, as a multiple", ("growth of qps", "mink"), None),
    ("time to register 10 times the memory, as a multiple", ("growth of register", "mink"), None),
    ("the model's memory when idle, MiB", ("idle memory", "mink"), None),
    ("memory for each idle QP, KiB", ("memory per QP", "mink"), None),
    ("host CPU of a whole idle guest, % of a core", ("idle CPU", "mink"), None),
    ("`scripts/mink run --cold -- true`, s", ("boot", "mink"), None),
    ("that, as a share of a boot through Debian's initramfs", ("boot", "mink"), ("boot", "debian")),
    *((f"`run -n 2 -- true` after an edit to the {part}, s", (f"edit of the {part}", "mink"), None)
      for part in EDITS),
    ("the host's `memcpy` of 64 KiB, MiB/s", ("memcpy", "host"), None),
    ("`ib_write_bw`, as a share of that", ("write 65536", "mink"), ("memcpy", "host")),
    ("the host's time to wake a thread on another core, µs", ("wake-up", "host"), None),
    ("`ib_send_lat`, as a multiple of that", ("latency", "mink"), ("wake-up", "host")),
    ("the time of an 8 B WRITE, in wake-ups", ("message time", "mink"), ("wake-up", "host")),
    ("the host's time to hand a core to another process and back, µs", ("hand-over", "host"), None),
)


def _number(value):
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 100 else f"{value:.3g}"


def cell(values):
    if len(values) < 2:
        return "".join(map(_number, values))
    return f"{_number(median(values))} ({_number(min(values))} to {_number(max(values))})"


def table(header, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in (header, ["---"] * len(header), *rows))


def _side_by_side(samples, title, name, less_is_better):
    values = {stack: samples.get((name, stack), []) for stack in STACKS}
    lead = ""
    if values["mink"] and values["rxe"]:
        ratio = median(values["mink"]) / median(values["rxe"])
        lead = _number(1 / ratio if less_is_better else ratio)
    return [title, *map(cell, values.values()), lead]


def _alone(samples, title, key, base):
    values = samples[key]
    return [title, cell([a / b for a, b in zip(values, samples[base])] if base else values)]


def _variant(samples, name, stack):
    """Every cell is a ratio of times, so that less is better in each."""
    def ratios(figure):
        pairs = zip(*(samples[f"{figure} {which} {name}", stack] for which in ("of", "beside")))
        return [value / base if figure == "latency" else base / value for value, base in pairs]

    return [f"{name}, {stack}", *(cell(ratios(figure)) for figure in FIGURES)]


def _vfio_user(samples, title, name, stack):
    served, built_in = (samples[f"{name} {how} vfio-user", stack] for how in ("over", "beside"))
    return [f"{title}, {stack}", cell(served), cell(built_in),
            cell([a / b for a, b in zip(served, built_in)])]


def _start(samples, stack, nodes):
    warm, cold, *memory = (samples[f"{how} {what} of {nodes}", stack]
                           for what in ("start", "memory") for how in ("warm", "cold"))
    return [f"{nodes} nodes, {stack}", cell(warm), cell(cold),
            cell([a / b for a, b in zip(warm, cold)]), *map(cell, memory)]


def tables(samples):
    samples = {**samples, ("message time", "mink"): [1e6 / x for x in samples["rate", "mink"]]}
    return (table(["median (range)", *STACKS, "mink's lead over rxe"],
                  [_side_by_side(samples, *row) for row in SIDE_BY_SIDE]) + "\n" +
            table(["on the mink stack", "median (range)"],
                  [_alone(samples, *row) for row in ALONE]) + "\n" +
            table(["time, as a multiple of plain RC's", *FIGURES],
                  [_variant(samples, name, stack) for name, stack, *_ in VARIANTS]) + "\n" +
            table(["median (range)", "`--device vfio-user`", "built in", "ratio"],
                  [_vfio_user(samples, *row, stack)
                   for row in VFIO_USER for stack in MODEL_STACKS]) + "\n" +
            table(["`run -- true`", "warm, s", "`--cold`, s", "warm as a share",
                   "host memory warm, MiB", "cold, MiB"],
                  [_start(samples, stack, nodes)
                   for nodes in CLUSTERS for stack in MODEL_STACKS]))


def scheduling(guests):
    def threads(settings):
        return "; ".join(f"cores {','.join(map(str, each['cores']))}, niceness {each['niceness']}"
                         for each in settings)

    return table(["QEMU of", *guests[0]["threads"]],
                 [[guest["guest"], *map(threads, guest["threads"].values())] for guest in guests])
