# SPDX-License-Identifier: GPL-2.0-or-later
"""Unmodified perftest, ucx_perftest and iperf3 between two nodes, which may be the same one."""

import itertools
import json
import math
import sys

from guests.lib.guests import client_and_server
from guests.lib.tap import Failed, expect

SIZES = (8, 64, 512, 4096, 65536, 1048576)
# perftest would choose its post call by the device's part number, so give every stack the same.
SAME_ON_ALL = "--use_old_post_send -F -x $MINK_GID"
# If the host holds perftest up while it times the CPU's clock, it says this and reports 0.
UNCALIBRATED = "Correlation coefficient"
CALIBRATIONS = 3

_ports = itertools.count(20000)


def _run(pair, command, iterations, columns):
    # rxe is about fifty times slower, so it does fewer iterations to take about a second too.
    iterations = max(iterations // 50, 20) if pair[1].stack == "rxe" else iterations
    return _results(pair, f"{command} -n {iterations}", columns)


def _calibrated_output(pair, command):
    server, client = pair
    for _ in range(CALIBRATIONS):
        port = next(_ports)
        line = f"{command} {SAME_ON_ALL} -p {port}"
        output, _ = client_and_server(client, f"{line} {server.ipv4}", server, line, port)
        if UNCALIBRATED not in output:
            return output
        print(f"bench: perftest could not time its clock, in {command}", file=sys.stderr)
    raise Failed(f"the host is too busy for {command}:\n{output}")


def _results(pair, command, columns):
    output = _calibrated_output(pair, command)
    lines = output.splitlines()
    header = next(i for i, line in enumerate(lines) if "#bytes" in line)
    row = next(line.split() for line in lines[header:] if line.split()[0].isdigit())
    figures = [float(row[column]) for column in columns]
    expect(all(0 < figure < math.inf for figure in figures), f"{command} printed:\n{output}")
    return figures


def latency(pair, options=""):
    """Returns the typical and the mean one-way latency, in microseconds."""
    return _run(pair, f"ib_send_lat -s 8 -I 0 {options}", 20000, (4, 5))


def stream(pair, verb, size, options="", queues=1):
    """Returns the bandwidth in MiB/s, and the number of messages a second."""
    iterations = min(300000, (4 << 30) // size) // queues
    rate, = _run(pair, f"ib_{verb}_bw -s {size} -q {queues} -I 0 -N {options}", iterations, (4,))
    return rate * 1e6 * size / (1 << 20), rate * 1e6


def write(pair, size, options="", queues=1):
    return stream(pair, "write", size, options, queues)


def read(pair):
    """Returns the bandwidth of RDMA READs in MiB/s."""
    return _run(pair, "ib_read_bw -s 65536 -N", 65536, (3,))[0]


def warm(pair, options=""):
    """Returns the typical latency, and the WRITEs a second of 8 B and of 64 KiB.

    WRITEs are counted in the middle second of three, by when a paged region's pages are present.
    perftest's own --perform_warm_up hangs unless every request is signalled.
    """
    return [latency(pair, options)[0],
            *(_results(pair, f"ib_write_bw -s {size} -I 0 -D 3 -f 1 {options}", (4,))[0] * 1e6
              for size in (8, 65536))]


def _ucx(pair, transport, test, iterations, column):
    server, client = pair
    port = next(_ports)
    # Without a terminal as its input, Debian's build assumes that it is part of an MPI job.
    command = (f"ucx_perftest -x {transport} -d $MINK_DEV:1 -t {test} -n {iterations} -w 1000 "
               f"-p {port} < /dev/ptmx")
    output, _ = client_and_server(client, f"{command} {server.ipv4}", server, command, port)
    (row,) = (line.split() for line in output.splitlines() if line.startswith("Final:"))
    return float(row[column])


def ucx(pair, transport):
    """Returns the same figures as warm(), for a transport of UCT, the bottom layer of UCX."""
    # Left to itself, ucx_perftest keeps far fewer large WRITEs outstanding than perftest's 128.
    return [_ucx(pair, transport, "am_lat -D short -s 8", 20000, 2),
            _ucx(pair, transport, "put_bw -D short -s 8", 300000, -1),
            _ucx(pair, transport, "put_bw -D zcopy -s 65536 -O 128", 65536, -1)]


def tcp(pair):
    """Returns the bandwidth of one TCP stream in MiB/s."""
    server, client = pair
    port = next(_ports)
    output, _ = client_and_server(client, f"iperf3 -J -t 2 -p {port} -c {server.ipv4}",
                                  server, f"iperf3 -s -1 -p {port}", port)
    return json.loads(output)["end"]["sum_received"]["bits_per_second"] / 8 / (1 << 20)
