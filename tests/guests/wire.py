# SPDX-License-Identifier: GPL-2.0-or-later
"""What is on the wire, as tshark and scapy see it."""

import functools
import shutil
import tempfile
from pathlib import Path

from .lib import guests, selftest, tap, tools
from .lib.capture import Capture

SEND_ONLY = 0x04
READ_RESPONSE_ONLY = 0x10
ACKNOWLEDGE = 0x11
FLUSH = 0x1c
ATOMIC_WRITE = 0x1d
FETCH_ADD = 0x14
UC_WRITE_FIRST = 0x26
UD_SEND_ONLY = 0x64
NAK_REMOTE_ACCESS = 0x62
LAST_ACK_SYNDROME = 0x1f

ETHERNET = 14
# The bytes of the UDP header, the BTH and the ICRC, which every RoCEv2 packet has.
OVERHEAD = 8 + 12 + 4
AETH = 4
ICRC = 4

# The packet, payload and immediate sizes that minkdv_query_qp_semantics() gives for each QP type.
LIMITS = {}


def one_psn_each(requests, responses):
    tap.expect_equal([(packet.opcode, packet.udp_length - OVERHEAD, packet.psn - requests[0].psn)
                      for packet in requests],
                     [(SEND_ONLY, i % 2 * 64, i) for i in range(2000)], "opcodes, lengths, PSNs")
    tap.expect(all(packet.syndrome <= LAST_ACK_SYNDROME for packet in responses), "there is a NAK")


def plain_nak(requests, responses):
    tap.expect_equal(requests[0].opcode, FETCH_ADD, "the request")
    tap.expect_equal([(packet.opcode, packet.syndrome, packet.psn, packet.udp_length)
                      for packet in responses],
                     [(ACKNOWLEDGE, NAK_REMOTE_ACCESS, requests[0].psn, OVERHEAD + AETH)],
                     "the responses")


def no_ack_request(requests, responses):
    tap.expect_equal(responses, [], "responses")
    tap.expect({UC_WRITE_FIRST, UD_SEND_ONLY} <= {packet.opcode for packet in requests},
               "there is no long UC WRITE or no UD SEND")
    tap.expect(all(packet.ack_request is False for packet in requests), "AckReq is set")


def tagged(requests, responses):
    tap.expect_equal({packet.vlan for packet in requests + responses}, {100}, "VLAN ids")


def over_ipv6(requests, responses):
    tap.expect(all(packet.ipv6 for packet in requests + responses), "a packet is not IPv6")
    psns = [packet.psn for packet in requests]
    tap.expect(max(psns) > 0xffff00 and min(psns) < 0x100, "the PSN did not wrap")


def empty_read_responses(requests, responses):
    by_psn = {packet.psn: (packet.opcode, packet.udp_length) for packet in responses}
    for opcode in (FLUSH, ATOMIC_WRITE):
        tap.expect_equal({by_psn.get(packet.psn) for packet in requests if packet.opcode == opcode},
                         {(READ_RESPONSE_ONLY, OVERHEAD + AETH)}, f"responses to {opcode:#x}")


def largest_packet(kind, requests, _):
    """The selftest sends the immediate 0x81828384 in a packet with the most headers possible."""
    max_packet, max_payload, imm_size = LIMITS[kind]
    largest = max(requests, key=lambda packet: packet.size)
    tap.expect_equal(largest.size - ETHERNET, max_packet, "the largest IP packet")
    headers = capture.udp_payload(largest)[:-max_payload - ICRC]
    tap.expect_equal(headers[-imm_size:].hex(), "81828384", "the immediate")


def ask_for_limits(node):
    shutil.copy(Path(__file__).with_name("packet-limits.c"), capture.path.parent)
    capture.in_env("sh", "-c", "gcc packet-limits.c $(pkg-config --cflags --libs libmink)")
    for kind, *numbers in map(str.split, node.run("./a.out").splitlines()):
        LIMITS[kind] = [int(number) for number in numbers]


def rping_over_vlan(pair):
    with tools.vlan(pair, 100) as addresses:
        tools.rping(*pair, addresses[pair[1]])


def program(command):
    return lambda pair: selftest.require(pair, command)


# For each scene, the traffic to run, and the check of the requester's and responder's packets.
SCENES = {
    "empty and full SENDs take one PSN each":
        (program("send -t empty_and_full_messages_alternate"), one_psn_each),
    "a refused atomic gets a plain NAK":
        (program("errors -r access_flag.to_add.missing_from_the_mr"), plain_nak),
    "UC and UD ask for no ACK":
        (program("data -r data.uc_ipv4.edge_lengths -r data.ud_ipv4.edge_lengths"), no_ack_request),
    "RC over IPv6 crosses the PSN wrap":
        (program("data -r data.rc_ipv6.mixed_across_psn_wrap"), over_ipv6),
    "rdma_cm over a VLAN is tagged": (rping_over_vlan, tagged),
}
EXTENSIONS = {
    "FLUSH and ATOMIC WRITE get empty read responses":
        (program("flush -v ipv4"), empty_read_responses),
}
for kind in ("rc", "uc", "ud", "xrc"):
    EXTENSIONS[f"{kind.upper()} packets are as large as promised"] = (
        program(f"semantics -r type.{kind}.immediate_on_the_largest_payload"),
        functools.partial(largest_packet, kind))


def perform(name, action, pair):
    with capture.scene(name):
        action(pair)


def inspect(name, check, pair):
    requests, responses = (capture.sent(name, node) for node in pair)
    tap.expect(requests, "no RoCE packet was sent")
    check(requests, responses)


with tap.suite(), tempfile.TemporaryDirectory() as folder:
    capture = Capture(Path(folder))
    with guests.boot("mink", "mlx5", "mink", options=["--pcap", capture.path],
                     share=folder) as nodes:
        mink, mlx5, other_mink = nodes
        plan = [(f"{selftest.label(pair)}: {name}", action, check, pair)
                for pair, scenes in (([mink, mlx5], SCENES), ([mlx5, mink], SCENES),
                                     ([mink, other_mink], EXTENSIONS))
                for name, (action, check) in scenes.items()]
        tap.test("a program built with -lmink runs", ask_for_limits, mink)
        for name, action, _, pair in plan:
            tap.test(f"{name} (run)", perform, name, action, pair)
        tap.test("TCP with offloads (run)", selftest.require, [mink, mlx5], "stream -t tcp")
    for name, _, check, pair in plan:
        tap.test(name, inspect, name, check, pair)
    tap.test("tshark finds no malformed frame", capture.expect_well_formed)
    tap.test("scapy computes the same ICRCs", capture.expect_right_icrcs)
