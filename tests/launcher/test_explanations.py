# SPDX-License-Identifier: GPL-2.0-or-later
"""What the launcher says of RDMA errors, and how it treats strict mode."""

import re
import subprocess
import tempfile
import unittest

from common.case import CHECKOUT, MINK, PATIENCE, Case

# For each error of provoke.c, its lines. {a} and {b} are the QPs, and {key} is the responder's.
EXPECTED = {
    "range": ["QP {a}: its RDMA_WRITE of 5000 bytes .* rkey {key} .*REM_ACCESS_ERR .status 10, "
              "vendor_err 0x88.: QP {b} at 192.0.2.2 refused it",
              "node1: QP {b} refused a WRITE .*: rkey {key} covers 131072 bytes .* the 5000 bytes"],
    "short": ["QP {a}: its SEND of 3000 bytes .*REM_INV_REQ_ERR",
              "node1: QP {b} .*LOC_LEN_ERR.* room for 2500 bytes, and 3000 have come"],
    "reads": ["QP {a}: its RDMA_READ .*WQE 8.*REM_INV_REQ_ERR",
              "node1: QP {b} .*max_dest_rd_atomic of 8"],
    "gone": ["QP {a}: .*RETRY_EXC_ERR", "node1: .* QP {b} .*: there is no such QP"],
    "init": ["QP {a}: .*RETRY_EXC_ERR", "node1: .* QP {b} .*: that QP is still in INIT"],
    "psn": ["QP {a}: .*RETRY_EXC_ERR", "node1: QP {b} .*PSN 0x55, and the QP expected PSN 0x0"],
    "gid": ["QP {a}: .*RETRY_EXC_ERR", "node1: .* QP {b} .*another GID, 192.0.2.2"],
    "stray": ["QP {a}: .*RETRY_EXC_ERR", "node1: QP {b} saw a duplicate",
              "that QP's dest_qp_num is 0x.*, and not {a}"],
    "fault": ["QP {a}: .*RETRY_EXC_ERR", "node0: .* from QP {a} .*lost to a fault rule"],
    "rnr": ["QP {a}: its SEND of 3000 bytes .* is still waiting: QP {b} .* RNR NAK",
            "node1: QP {b} could not take a SEND .*: no receive is posted"],
}


def setUpModule():
    global PROGRAMS
    PROGRAMS = unittest.enterModuleContext(tempfile.TemporaryDirectory())
    subprocess.run([MINK, "env", "--share", PROGRAMS, "--", "sh", "-ec", f"""
        make -s -C tests/gallery O={PROGRAMS} {PROGRAMS}/early-deregister {PROGRAMS}/unread-data
        gcc -D_GNU_SOURCE -Itests/gallery/lib -o {PROGRAMS}/provoke tests/launcher/provoke.c \\
            {PROGRAMS}/lib.a -libverbs"""], cwd=CHECKOUT, check=True, timeout=PATIENCE)


class Runs(Case):
    def run_script(self, script, status, *options):
        return self.finish(self.start("run", *options, "--", "sh", "-c", script, cwd=PROGRAMS),
                           status)

    def provoke(self, names, status, *options, then=""):
        """Returns each error's numbers, and the launcher's standard error."""
        output, errors = self.run_script(f"./provoke fixed; {then}", status, "-n", "2", "--env",
                                         f"ERRORS={' '.join(names)}", *options)
        numbers = {name: {} for name in names}
        for node, name, qpn, key in re.findall(r"node(\d): (\w+) (\w+) (\w+)", output):
            numbers[name] |= {"b": qpn, "key": key} if node == "1" else {"a": qpn, "own_key": key}
        return numbers, errors

    def assertExplained(self, numbers, errors):
        for name in numbers:
            with self.subTest(name):
                lines = [line.format(**numbers[name]) for line in EXPECTED[name]]
                self.assertRegex(errors, "\n    " + ".*\n        ".join(lines))


class Explanations(Runs):
    def test_both_ends_are_joined(self):
        self.assertExplained(*self.provoke(list(EXPECTED)[:-1], 0, "--stack", "mink,mlx5",
                                           "--explain"))

    def test_success_is_quiet(self):
        self.assertNotIn("QP", self.provoke(["range"], 0)[1])

    def test_failure_ends_with_the_first_few(self):
        numbers, errors = self.provoke(["short"] + ["range"] * 6, 3, then="exit 3")
        self.assertExplained({"short": numbers["short"]}, errors)
        self.assertEqual(errors.count("RDMA_WRITE"), 4)
        self.assertRegex(errors, r"status 3\n(.*\n)*mink: RDMA errors on node0:\n(    .*\n)+\Z")
        self.assertIn("and 2 more", errors)

    def test_time_out_names_a_qp_in_rnr_retry(self):
        self.assertExplained(*self.provoke(["rnr"], 124, "--timeout", "3"))

    def test_nothing_to_explain(self):
        self.assertIn("no RDMA errors", self.run_script("true", 0, "--explain")[1])
        self.assertNotIn("RDMA", self.run_script("false", 1, "--stack", "mlx5")[1])


class Strict(Runs):
    def test_mistake_fails_a_command_that_succeeds(self):
        script = "./early-deregister bug; true"
        self.run_script(script, 0)
        self.assertRegex(self.run_script(script, 123, "--strict")[1],
                         r"mistake: QP 0x\w+: its SEND of 4096 bytes .* still needed lkey 0x")

    def test_suspicion_is_only_a_note(self):
        _, errors = self.run_script("./unread-data fixed", 0, "--strict", "--explain")
        self.assertRegex(errors, "note: QP .* had its buffer changed after it was posted")

    def test_printed_seed_repeats_the_numbers(self):
        def numbers(option):
            found, errors = self.provoke(["range"], 0, "--stack", "mlx5,mink", option)
            return found["range"], re.search(r"--strict=\d+", errors)[0]

        first, option = numbers("--strict")
        self.assertEqual(numbers(option), (first, option))
        other, _ = numbers("--strict=1000000")
        self.assertEqual(len({*first.values(), *other.values()}), 8)

    def test_bad_seeds(self):
        for option in "--strict=", "--strict=-1", "--strict=x", f"--strict={2 ** 64}":
            self.assertIn("is not a seed", self.run_script("true", 2, option)[1])
        self.run_script("true", 2, "--strict", "--stack", "rxe")
