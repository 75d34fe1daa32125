# SPDX-License-Identifier: GPL-2.0-or-later
"""Debian's applications, unmodified, with counters to show that their data went over RDMA."""

import contextlib
import re
import shutil
import subprocess
import tempfile
from pathlib import Path

from .lib import counters, guests, nvme, tap, tools
from .lib.guests import client_and_server

KIB, MIB = 1 << 10, 1 << 20

# Give ucx_perftest a terminal as its input. Without one, Debian's build assumes that it is part of
# an MPI job.
UCX_PERFTEST = "ucx_perftest -w 5 < /dev/ptmx"

MLX5_TRANSPORTS = ("rc_mlx5", "ud_mlx5", "dc_mlx5")

FIO = ("fio --name=check --directory=/run/nvme --size=16m --rw=randwrite --bsrange=4k-256k "
       "--ioengine=libaio --iodepth=8 --direct=1 --verify=crc32c --verify_fatal=1 "
       "--verify_state_save=0")


def nvme_file_system(host, target):
    target.run(nvme.TARGET)
    host.run("mkdir /run/nvme")
    for prepare, fio in (("mkfs.ext4 -q /dev/nvme0n1", FIO), (":", f"{FIO} --verify_only")):
        nvme.connect(host, target)
        host.run(f"{prepare}; mount /dev/nvme0n1 /run/nvme; {fio}; umount /run/nvme; "
                 f"nvme disconnect -n {nvme.NQN}; [ ! -e /dev/nvme0n1 ]")


def ucmatose(client, server):
    command = "ucmatose -c 4 -C 20 -S 4096"
    for output in client_and_server(client, f"{command} -s {server.ipv4}", server, command, 7471):
        tap.expect("return status 0" in output, output)


def mckey(sender, receiver):
    command = "stdbuf -oL mckey -m 233.252.0.1 -C 50 -S 1024 -b"
    with receiver.start(f"{command} {receiver.ipv4}") as receiving:
        receiving.await_output("joined dgid")
        sender.run(f"{command} {sender.ipv4} -s")
        output = receiving.wait()
    tap.expect("return status 0" in output, output)


def xsrq_pingpong(client, server):
    command = "ibv_xsrq_pingpong -d $MINK_DEV -g $MINK_GID -s 4096 -n 50"
    for output in client_and_server(client, f"{command} {server.ipv4}", server, command,
                                    tools.EXCHANGE_PORT):
        tap.expect("success" in output, output)


def ucx(client, server, transport):
    """Stream tagged messages through UCP, the top layer of UCX.

    UD is enabled too, because UCX uses it to set up connected transports.
    """
    command = f"UCX_TLS={transport},ud_verbs:aux {UCX_PERFTEST} -t tag_bw -s 65536 -n 50"
    output, _ = client_and_server(client, f"{command} {server.ipv4}", server, command, 13337)
    tap.expect("Final:" in output, output)


def ucx_transport(client, server, transport):
    """Send active messages through UCT, the bottom layer of UCX, on exactly this transport."""
    command = f"{UCX_PERFTEST} -t am_bw -x {transport} -d $MINK_DEV:1 -D bcopy -s 2048 -n 500"
    output, _ = client_and_server(client, f"{command} {server.ipv4}", server, command, 13337)
    tap.expect("Final:" in output, output)


def libfabric(client, server, endpoint):
    command = f"fi_pingpong -p verbs -e {endpoint} -c -S 4000 -I 50"
    client_and_server(client, f"{command} {server.ipv4}", server, command, 47592)


def mpirun(nodes, command):
    """Run a rank on each of the nodes, which must be the first of the cluster."""
    with contextlib.ExitStack() as cleanup:
        jobs = [cleanup.enter_context(node.start(f"MINK_NODES={len(nodes)} mink-mpirun {command}"))
                for node in nodes]
        return jobs[0].wait()


def mpi(*nodes):
    output = mpirun(nodes, "mink-allreduce")
    tap.expect_equal(output.count("of 4: all sums are right"), 4, output)


def mpi_traffic(nodes, transports):
    """Check every byte that UCX carries on these transports, or on those that it chooses itself.

    DC targets must be connected to if DC is asked for, and only then.
    """
    def connects():
        return {node: counters.sysfs(node)["rx_dct_connect"] for node in nodes}

    def run(*_):
        choice = f"UCX_TLS={transports},self" if transports else "-u UCX_TLS"
        # Debian turns off UCX for one-sided operations.
        output = mpirun(nodes, f"--mca osc ucx env {choice} ./mpi-traffic")
        tap.expect_equal(output.count(f"of {len(nodes)}: all data is right"), len(nodes), output)
        tap.expect(not re.search(r"UCX +(WARN|ERROR)", output), output)

    with tools.rise(connects) as counted:
        over_rdma(len(nodes) * MIB, run, nodes)
    for node, count in counted.items():
        tap.expect_equal(count > 0, transports == "dc_mlx5", f"whether {node} saw DC connects")


def ucx_takes_devx(node):
    output = node.run("UCX_LOG_LEVEL=debug ucx_info -d")
    listed = re.findall(r"Transport: (\w+)\n#\s+Device: mlx5_0:1", output)
    tap.expect(set(listed) >= set(MLX5_TRANSPORTS), f"UCX lists only {listed}")
    tap.expect("opened DEVX md" in output, output)
    tap.expect(not re.search(r"UCX +(WARN|ERROR)|failed to open", output), output)


def compressed_cqes(sender, receiver):
    """A TCP stream arrives whole through mlx5e, with some of its CQEs compressed."""
    digest = sender.run("head -c 16M /dev/urandom | tee /run/stream | md5sum")
    receiver.run("ethtool --set-priv-flags $MINK_NETDEV rx_cqe_compress on")
    try:
        with tools.rise(lambda: counters.ethtool(receiver)) as counted:
            _, received = client_and_server(
                sender, f"busybox nc {receiver.ipv4} 7000 -e cat /run/stream",
                receiver, "busybox nc -l -p 7000 -e sh -c 'md5sum > /run/digest'; cat /run/digest",
                7000)
    finally:
        receiver.run("ethtool --set-priv-flags $MINK_NETDEV rx_cqe_compress off")
    tap.expect_equal(received, digest, "the stream's digest")
    tap.expect(counted["rx_cqe_compress_pkts"] > 0, "no CQE was compressed")
    # TCP would repair what a wrong CQE had damaged, but only after counting it.
    errors = receiver.run("nstat -asz TcpInCsumErrors IpExtInTruncatedPkts IpInHdrErrors")
    tap.expect_equal(re.findall(r"^\w+ +(\d+)", errors, re.M), ["0"] * 3, errors)


def no_command_refused(nodes):
    for node in nodes:
        tap.expect_equal(node.run("dmesg | grep 'failed, status' || :"), "", f"{node}'s log")


def written_for_mlx5(nodes):
    tap.test("mlx5: UCX lists its mlx5 transports, and takes DEVX", ucx_takes_devx, nodes[0])
    for transports in "rc_mlx5,ud_mlx5:aux", "ud_mlx5", "dc_mlx5", None:
        name = transports.split(",")[0] if transports else "UCX's own choice"
        tap.test(f"mlx5: Open MPI checks its data on {name}", mpi_traffic, nodes[:3], transports)
    tap.test("mlx5: TCP with compressed CQEs", compressed_cqes, *nodes[:2])
    tap.test("mlx5: no command was refused", no_command_refused, nodes)


def over_rdma(payload, function, nodes, *arguments):
    """Run an application, and check by the devices' counters that it really used RDMA.

    The RoCE bytes must cover its payload, and other Ethernet bytes must be too few to have carried
    it.
    """
    def totals():
        return {"roce": sum(node.stats()["roce_rx_bytes"] for node in nodes),
                "other": sum(tap.at_once(other_bytes, nodes))}

    def other_bytes(node):
        return tools.numbers(node.run("ethtool -S $MINK_NETDEV"))["rx_vport_unicast_bytes"]

    with tools.rise(totals) as counted:
        function(*nodes, *arguments)
    tap.expect(counted["roce"] >= payload and counted["other"] < payload / 2,
               f"for {payload} bytes of payload, the devices received {counted}")


def applications(stack):
    """Yields a name, the bytes of payload, a function and its arguments."""
    yield "NVMe over RDMA", 3 * 16 * MIB, nvme_file_system
    yield "rping", 10 * 2 * 5000, lambda client, server: tools.rping(client, server, server.ipv4)
    yield "ucmatose", 4 * 20 * 2 * 4096, ucmatose
    yield "mckey", 50 * KIB, mckey
    yield "ibv_srq_pingpong", 50 * 2 * 4096, tools.pingpong, "srq", 4096, 50
    yield "ibv_uc_pingpong", 50 * 2 * 4096, tools.pingpong, "uc", 4096, 50
    yield "ibv_xsrq_pingpong", 50 * 4096, xsrq_pingpong
    for verb in ("send", "write", "read", "atomic"):
        size, count = (8, 5000) if verb == "atomic" else (4096, 100)
        for name in (f"{verb}_bw", f"{verb}_lat"):
            for options in ("", "-R"):
                yield (f"ib_{name} {options}".strip(), size * count, tools.perftest, name, size,
                       count, options)
    for transport in ("rc_verbs", "ud_verbs", *(MLX5_TRANSPORTS if stack == "mlx5" else ())):
        yield f"ucx_perftest am_bw on {transport}", 500 * 2048, ucx_transport, transport
        yield f"ucx_perftest tag_bw on {transport}", 50 * 65536, ucx, transport
    for endpoint in ("msg", "rdm", "dgram"):
        yield f"fi_pingpong -e {endpoint}", 50 * 2 * 4000, libfabric, endpoint


with tap.suite(), tempfile.TemporaryDirectory() as share:
    shutil.copy(Path(__file__).with_name("mpi-traffic.c"), share)
    subprocess.run([guests.LAUNCHER, "env", "--", "mpicc", "-O2", "-Wall", "-Werror", "-o",
                    "mpi-traffic", "mpi-traffic.c"], cwd=share, check=True)
    for stack in ("mink", "mlx5"):
        with guests.boot(*[stack] * 4, share=share) as nodes:
            for name, payload, function, *arguments in applications(stack):
                if guests.STRICT and function is mckey:
                    tap.report(f"{stack}: {name}", True, skip="its sender does not wait")
                    continue
                tap.test(f"{stack}: {name}", over_rdma, payload, function, nodes[:2], *arguments)
            tap.test(f"{stack}: Open MPI all-reduce", over_rdma, 4 * 2 * MIB, mpi, nodes)
            if stack == "mlx5":
                written_for_mlx5(nodes)
