# SPDX-License-Identifier: GPL-2.0-or-later
"""rxe as the requester, and the model as the responder, with one chosen packet lost each time.

rxe cannot be the requester on a link that loses packets at random, because it does not recover
there even against itself. It does recover from single losses, so these let a requester that we
did not write judge how our responder handles sequence errors and duplicate requests.
"""

import shutil
import subprocess
import tempfile
from pathlib import Path

from .lib import guests, selftest, tap, tools

HERE = Path(__file__).resolve().parent
# With a path MTU of 1,024, a long message has a first packet, two middle ones and a last one.
SHORT, LONG = 101, 3501

# The packet to lose, and the opcode and length of the work requests that produce it. FLUSH and
# ATOMIC WRITE requests are absent because rxe retransmits them with a virtual address of 0, which
# any responder must refuse if it has not seen the original.
REQUESTS = (
    ("SEND_FIRST", "SEND", LONG),
    ("SEND_MIDDLE", "SEND", LONG),
    ("SEND_LAST", "SEND", LONG),
    ("SEND_LAST_IMM", "SEND_WITH_IMM", LONG),
    ("SEND_ONLY", "SEND", SHORT),
    ("SEND_ONLY_IMM", "SEND_WITH_IMM", SHORT),
    ("WRITE_FIRST", "RDMA_WRITE", LONG),
    ("WRITE_MIDDLE", "RDMA_WRITE", LONG),
    ("WRITE_LAST", "RDMA_WRITE", LONG),
    ("WRITE_LAST_IMM", "RDMA_WRITE_WITH_IMM", LONG),
    ("WRITE_ONLY", "RDMA_WRITE", SHORT),
    ("WRITE_ONLY_IMM", "RDMA_WRITE_WITH_IMM", SHORT),
    ("READ_REQUEST", "RDMA_READ", LONG),
    ("COMPARE_SWAP", "ATOMIC_CMP_AND_SWP", 8),
    ("FETCH_ADD", "ATOMIC_FETCH_AND_ADD", 8),
)
RESPONSES = (
    ("READ_RESPONSE_FIRST", "RDMA_READ", LONG),
    ("READ_RESPONSE_MIDDLE", "RDMA_READ", LONG),
    ("READ_RESPONSE_LAST", "RDMA_READ", LONG),
    ("READ_RESPONSE_ONLY", "RDMA_READ", SHORT),
    ("ATOMIC_ACK", "ATOMIC_CMP_AND_SWP", 8),
    ("ATOMIC_ACK", "ATOMIC_FETCH_AND_ADD", 8),
)


def build(share):
    # The library includes a header of the test module.
    for folder in ("lib", "module"):
        shutil.copytree(HERE.parent / "selftests" / folder, share / folder)
    shutil.copy(HERE / "one-operation.c", share)
    subprocess.run([guests.LAUNCHER, "env", "--", "sh", "-c",
                    'gcc -I"$KSELFTEST" -D_GNU_SOURCE -o program *.c lib/*.c -libverbs -pthread'],
                   cwd=share, check=True)


def recovers(pair, rules, opcode, length, operations, counter):
    """Each rule must drop one packet, and the responder's counter must show the recovery."""
    responder = pair[1]

    def counters():
        path = f"/sys/class/infiniband/$MINK_DEV/ports/1/hw_counters/{counter}"
        return {"lost": responder.stats()["injected_faults"],
                counter: int(responder.run(f"cat {path}"))}

    responder.inject(";".join(["clear", *rules]))
    with tools.rise(counters) as risen:
        selftest.require(pair, "one-operation",
                         f"MINK_OPCODE={opcode} MINK_LENGTH={length} MINK_OPERATIONS={operations}")
    tap.expect_equal(risen["lost"], len(rules), "lost packets")
    tap.expect(risen[counter], f"{counter} did not rise")


def lose(packet, direction, nth):
    return f"drop,packet={packet},direction={direction},nth={nth}"


def cases():
    """Yields a name and the arguments of recovers() that follow the pair."""
    # The second such packet is lost, so that there is traffic both before and after it.
    for packet, opcode, length in REQUESTS:
        yield (f"{packet} is lost", [lose(packet, "receive", 2)], opcode, length, 3,
               "out_of_sequence")
    for packet, opcode, length in RESPONSES:
        yield (f"{packet} for {opcode} is lost", [lose(packet, "send", 2)], opcode, length, 3,
               "duplicate_request")
    # A later ACK would cover a lost one, so here the program's closing SEND is its only request.
    yield "the only ACK is lost", [lose("ACK", "send", 1)], "SEND", SHORT, 0, "duplicate_request"
    # rxe takes the ACK of the closing SEND to cover these two requests as well. So it retransmits
    # them only if that ACK is lost too.
    for opcode in ("FLUSH", "ATOMIC_WRITE"):
        yield (f"the response to {opcode} is lost, and the next ACK",
               [lose("READ_RESPONSE_ONLY", "send", 1), lose("ACK", "send", 1)], opcode, 8, 1,
               "duplicate_request")
    # There is a NAK to lose only after a request has been lost.
    yield ("a NAK is lost", [lose("WRITE_FIRST", "receive", 1), lose("ACK", "send", 1)],
           "RDMA_WRITE", LONG, 3, "out_of_sequence")


with tap.suite(), tempfile.TemporaryDirectory() as folder:
    build(Path(folder))
    with guests.boot("rxe", "mink", options=["--device-property", "rxe-flush-icrc=on"],
                     share=folder) as nodes:
        for node in nodes:
            node.run("cp program /usr/local/bin/mink-test-one-operation")
        for name, *arguments in cases():
            tap.test(f"rxe to mink: {name}", recovers, nodes, *arguments)
