# SPDX-License-Identifier: GPL-2.0-or-later
"""The long tests of faults: bad links, a failure at each step of probe, and kernel users."""

import itertools

from .lib import guests, nvme, selftest, survival, tap

DRIVER = "/sys/bus/pci/drivers/mink"
# On the debug kernel, do a tenth of the operations. That still reaches each code path, and KASAN
# makes the full number too slow.
DIVISOR = 10 if guests.KERNEL == "debug" else 1


def each_command_of_probe(node, peer):
    """Fail each firmware command of probe, of opening the netdev and of removal, in turn.

    The driver must leak nothing, and the next probe must succeed.
    """
    cycle = (f"if echo {guests.PCI} > {DRIVER}/bind; then ip link set $MINK_NETDEV up || :; "
             f"echo {guests.PCI} > {DRIVER}/unbind; else echo refused; fi")
    node.run(f"echo {guests.PCI} > {DRIVER}/unbind")
    refused = 0
    for nth in itertools.count(1):
        before = node.stats()
        node.inject(f"clear; fail-command,nth={nth}")
        refused += "refused" in node.run(cycle)
        after = node.stats()
        node.inject("clear")
        for name in ("objects", "pages", "leaked_objects", "leaked_pages"):
            tap.expect_equal(after[name], before[name], f"{name} when command {nth} failed")
        if after["injected_faults"] == before["injected_faults"]:
            break
        tap.expect_equal(node.run(cycle), "", f"the try after command {nth} failed")
    print(f"# {nth - 1} commands, of which {refused} failed the probe")
    tap.expect(refused > 20, "probe passed over its failures")
    node.run("mink-port-up")
    survival.works(node, peer)


def nvme_host_outlasts_its_device(host, target):
    """The NVMe host's device has a fatal error in the middle of fio's run.

    fio is expected to fail. It can end only if the driver flushes the outstanding work requests.
    """
    target.run(nvme.TARGET)
    nvme.connect(host, target, "--reconnect-delay=1")
    host.inject("fatal,packet=READ_RESPONSE,nth=200")
    host.run("dmesg --clear; fio --name=check --filename=/dev/nvme0n1 --size=8m --rw=write "
             "--bs=128k --ioengine=libaio --iodepth=8 --direct=1 --verify=crc32c "
             "--verify_fatal=1 --verify_state_save=0 || :")
    host.await_true("dmesg | grep -q 'the device is back'")
    host.run(f"nvme disconnect -n {nvme.NQN}")
    survival.works(host, target)
    nvme.connect(host, target)
    host.run(f"dd if=/dev/nvme0n1 of=/dev/null bs=1M count=4; nvme disconnect -n {nvme.NQN}")


with tap.suite(), guests.boot("mink", "mlx5", "rxe") as (mink, mlx5, rxe):
    # rxe is never the requester here, because it does not survive random losses even against
    # itself. rxe_loss.py gives it single losses instead.
    for pair, operations in (([mink, mlx5], 100_000), ([mlx5, mink], 20_000),
                             ([mink, rxe], 10_000), ([mlx5, rxe], 10_000)):
        operations //= DIVISOR
        tap.test(f"{selftest.label(pair)}: {operations:,} operations on a bad link",
                 survival.bad_link, pair, operations)
    tap.test("mink: each command of probe fails in turn", each_command_of_probe, mink, mlx5)
    tap.test("mink: an NVMe host outlasts a fatal error", nvme_host_outlasts_its_device, mink, mlx5)
