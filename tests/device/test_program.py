# SPDX-License-Identifier: GPL-2.0-or-later
"""mink-device's command line and control socket."""

import json
import re
import socket
import subprocess

from guests.lib.tap import Failed
from launcher import CHECKOUT
from launcher.software import qemu, root
from server import BAR, ENABLE_HCA, PATIENCE, Served

NO_SUCH_COMMAND = 0xfff


def ask_qemu(*arguments, requests=()):
    command = [*qemu.get(root.get()).command, *qemu.BARE_MACHINE, "-accel", "tcg", "-S", *arguments]
    return subprocess.run(command, input="\n".join(map(json.dumps, requests)), text=True,
                          capture_output=True, timeout=PATIENCE)


class CommandLine(Served):
    def test_mistakes_are_named(self):
        (self.folder / "file").write_text("precious")
        for status, cause, *arguments in (
                (2, "either --socket-path or --fd"),
                (2, "Unknown option --sock", "--sock=a"),
                (2, "no property 'sped'", "--check", "sped=1"),
                (2, "'strict' is not PROPERTY=VALUE", "--check", "strict"),
                (2, "roce-v1 takes on or off", "--check", "roce-v1=1"),
                (2, "speed takes a number", "--check", "speed=100G"),
                (2, "mac takes an address", "--check", "mac=52:54:00"),
                (2, "hides a vfio-user device's SR-IOV", "--check", "vfs=4"),
                (2, "one port", "--socket-path=a", "--tap=b", "--net-fd=0"),
                (2, "neither a datagram socket nor a tap", "--socket-path=a", "--net-fd=1"),
                (2, "--udp takes addresses", "--socket-path=a", "--udp=4000,4001"),
                (2, "--link needs memfd", "--socket-path=a", "--link=port=0"),
                (2, "from 1 to 107 bytes", "--socket-path=" + "x" * 108),
                (1, "no tap device 'mink-absent'", "--socket-path=a", "--tap=mink-absent"),
                (1, "cannot serve on file", "--socket-path=file"),
                (1, "cannot listen on descriptor 77", "--fd=77")):
            with self.subTest(arguments):
                self.finish(self.spawn(*arguments), status, cause, PATIENCE)
        self.assertEqual((self.folder / "file").read_text(), "precious")

    def test_properties_are_refused_in_qemu_s_words(self):
        for setting in "speed=7", "strict=x", "fault=dorp", "fault-peers=1", "fault-names=a":
            said = self.finish(self.spawn("--check", setting), 2)[1].removeprefix("mink-device: ")
            self.assertIn(said, ask_qemu("-device", f"mink,{setting}").stderr)

    def test_fault_peers_are_spelled_as_qemu_spells_addresses(self):
        setting = "fault-peers=52-54-0-A-b-1;0x52:0x54::0xa:0xb:2"
        self.finish(self.spawn("--check", setting), 0)
        self.finish(self.spawn("--check", "fault-peers=52:54:0:a:b:100"), 2, "MAC addresses")

    def test_it_takes_every_property_of_the_manual(self):
        table = (CHECKOUT / "docs/device.md").read_text().partition("| PCI |")[0]
        names = {name for cell in re.findall(r"^\| (`.*?) \|", table, re.M)
                 for name in re.findall("`(.*?)`", cell)} - {"netdev", "stats", "log"}
        self.assertGreater(len(names), 15)
        for name in names:
            self.assertNotIn("no property", self.spawn("--check", f"{name}=").communicate()[1])

    def test_sockets_are_removed_and_only_stale_ones_replaced(self):
        self.serve()
        client = self.connect().greet().start()
        self.finish(self.spawn("--socket-path=card"), 1, "Address already in use")
        self.assertEqual(client.command(ENABLE_HCA), 0)
        self.server.kill()
        self.server.wait()
        self.serve()
        self.connect().greet()
        self.said()
        self.assertEqual(list(self.folder.iterdir()), [])


class Control(Served):
    def test_answers_are_qemu_s(self):
        names, rules = ("stats", "fault", "strict"), "drop=0.5;delay=1ms"
        self.serve(f"fault={rules}", "strict=5")
        output = ask_qemu("-device", f"mink,id=nic,strict=5,fault={rules}", "-qmp", "stdio",
                          requests=[{"execute": "qmp_capabilities"},
                                    *({"execute": "qom-get", "id": name,
                                       "arguments": {"path": "nic", "property": name}}
                                      for name in names), {"execute": "quit"}]).stdout
        answers = {each["id"]: each["return"] for each in map(json.loads, output.splitlines())
                   if "id" in each}
        self.assertEqual({name: self.get(name) for name in names}, answers)

    def test_log_and_trace_explain_a_refusal(self):
        self.serve("trace=a b,c", "id=left")
        self.assertTrue(self.connect().greet().start().command(NO_SUCH_COMMAND))
        self.assertEqual([each["kind"] for each in self.get("log")["reports"]], ["command"])
        self.assertRegex((self.folder / "a b,c").read_text(), r"\d:mink_refusal left: .*BAD_OPCODE")
        self.control.execute("qom-set", property="clear-log", value=True)
        self.assertEqual(self.get("log")["reports"], [])

    def test_rules_take_effect_at_once(self):
        self.serve()
        client = self.connect().greet().start()
        self.control.execute("qom-set", property="fault", value="fail-command=ENABLE_HCA,nth=1")
        self.assertTrue(client.command(ENABLE_HCA))
        self.assertEqual(client.command(ENABLE_HCA), 0)
        self.control.execute("qom-set", property="fault", value="unplug")
        self.until(lambda: client.read(BAR, 0, 4) == b"\xff" * 4)
        with self.assertRaisesRegex(Failed, "only on the command line"):
            self.control.execute("qom-set", property="speed", value=25)

    def test_a_stopped_card_s_clock_stands(self):
        self.serve()
        self.control.execute("stop")
        stopped = self.get("log")["now"]
        self.assertEqual(self.get("log")["now"], stopped)
        self.control.execute("cont")
        self.assertGreater(self.get("log")["now"], stopped)
        self.connect().greet()

    def test_bad_text_gets_one_error_for_each_line(self):
        self.serve()
        with socket.socket(socket.AF_UNIX) as connection:
            connection.settimeout(PATIENCE)
            connection.connect(str(self.folder / "control"))
            connection.sendall(b'stats please\r\n[1]\n{"execute": "quit"}\n{"a": "' +
                               b"x" * (2 << 20) + b'\n{"execute":\r\n "cont", "id": 7}\r\n')
            connection.shutdown(socket.SHUT_WR)
            answers = [json.loads(line) for line in connection.makefile("rb")]
        self.assertEqual([list(each)[0] for each in answers], ["QMP", *["error"] * 4, "return"])
        self.assertEqual(answers[-1]["id"], 7)

    def test_a_controller_that_does_not_read_holds_nobody_up(self):
        self.serve()
        with socket.socket(socket.AF_UNIX) as connection:
            connection.connect(str(self.folder / "control"))
            request = b'{"execute": "qom-get", "arguments": {"property": "stats"}}'
            with self.assertRaises(BlockingIOError):
                for _ in range(10 ** 4):
                    connection.send(request * 50, socket.MSG_DONTWAIT)
                    self.get("strict")
            self.assertEqual(self.connect().greet().start().command(ENABLE_HCA), 0)
