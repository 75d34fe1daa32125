# SPDX-License-Identifier: GPL-2.0-or-later
"""NVMe over RDMA, with a RAM disk as the target."""

NQN = "nqn.2000-01.org.example:mink"

TARGET = f"""
modprobe -a nvmet-rdma
modprobe brd rd_nr=1 rd_size=65536
mountpoint -q /sys/kernel/config || mount -t configfs configfs /sys/kernel/config
cd /sys/kernel/config/nvmet
mkdir subsystems/{NQN} subsystems/{NQN}/namespaces/1 ports/1
echo 1 > subsystems/{NQN}/attr_allow_any_host
printf /dev/ram0 > subsystems/{NQN}/namespaces/1/device_path
echo 1 > subsystems/{NQN}/namespaces/1/enable
echo rdma > ports/1/addr_trtype
echo ipv4 > ports/1/addr_adrfam
echo 192.0.2.$((MINK_RANK + 1)) > ports/1/addr_traddr
echo 4420 > ports/1/addr_trsvcid
ln -s $PWD/subsystems/{NQN} ports/1/subsystems/
"""


def connect(host, target, options=""):
    host.run("modprobe nvme-rdma; "
             f"nvme connect -t rdma -a {target.ipv4} -s 4420 -n {NQN} {options}")
    host.await_true("[ -b /dev/nvme0n1 ]")
