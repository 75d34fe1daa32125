# SPDX-License-Identifier: GPL-2.0-or-later
"""mink doctor: what this host lacks for running guests. It changes nothing."""

from .base import host
from .software import requirements


def run() -> int:
    checks = list(requirements.checks())
    for check in checks:
        print(f"ok       {check.what}" if check.met else f"MISSING  {check.what}: {check.remedy}")
    obstacle = host.kvm_obstacle()
    print(f"note     guests will be emulated: {obstacle}" if obstacle else "ok       KVM")
    return 0 if all(check.met for check in checks) else 1
