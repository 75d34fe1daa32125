# SPDX-License-Identifier: GPL-2.0-or-later
"""Runs in a guest: one CPU reads a device register while the other changes the memory map.

Prints the number of different values that it read, which should be one.
"""

import ctypes
import mmap
import os
import random
from pathlib import Path

CHANGES = 1500
# This register of the Q35 host bridge chooses between RAM and ROM for a range below 1 MiB.
PAM1 = 0x91

card = Path("/sys/class/net", os.environ["MINK_NETDEV"], "device").resolve()
(card / "driver/unbind").write_text(card.name)
with open(card / "resource0", "r+b") as bar:
    firmware_version = ctypes.c_uint32.from_buffer(mmap.mmap(bar.fileno(), mmap.PAGESIZE))
values = {firmware_version.value}

if not (child := os.fork()):
    os.sched_setaffinity(0, {1})
    bridge = os.open("/sys/bus/pci/devices/0000:00:00.0/config", os.O_RDWR)
    for change in range(CHANGES):
        os.pwrite(bridge, b"\x33" if change % 2 else b"\x00", PAM1)
    os._exit(0)

os.sched_setaffinity(0, {0})
random.seed(1)
while not (ended := os.waitpid(child, os.WNOHANG))[0]:
    values.add(firmware_version.value)
    # Reads without a gap would always be waiting for QEMU's lock while the map changes.
    sum(range(random.randrange(2000)))
assert ended[1] == 0
print(len(values))
