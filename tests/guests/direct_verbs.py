# SPDX-License-Identifier: GPL-2.0-or-later
"""DEVX and the DC transport, which only the stock stack offers."""

from .lib import features, guests, selftest, tap

with tap.suite():
    with guests.boot("mlx5", "mlx5", options=["--memory", "1G"]) as pair:
        tap.at_once(lambda job: selftest.run(*job),
                    ((pair[:1], "devx-isolation"), (pair[1:], "dc")))
        for group, program in ((pair[:1], "devx"), (pair, "devx"), (pair, "dc")):
            selftest.run(group, program)
        for command in ("devx -f traffic", "dc -f traffic", "dc -f fan"):
            features.test_with_losses(pair, command)
        for verb in ("write_bw", "read_bw"):
            features.test_perftest(pair, verb, "-c DC")
        features.test_migration(pair, "devx -r traffic.ksm.mixed", 1000)
        features.test_migration(pair, "dc -r fan.out", 10_000)
        features.test_migration(pair, "dc -r traffic.paged.mixed", 3000)

    # Only with this property does the device take a WQE from the doorbell page.
    with guests.boot("mlx5", options=["--device-property", "blueflame=on"]) as nodes:
        tap.test("mlx5 with BlueFlame: devx -f traffic", selftest.require, nodes, "devx -f traffic")
