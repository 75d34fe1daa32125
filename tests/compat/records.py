# SPDX-License-Identifier: GPL-2.0-or-later
"""Records that a release's `minkctl record` wrote, opened by today's minkctl in a vfio guest."""

import re
import shutil

from guests.lib import tap
from launcher.software import parts

_ANSWER = re.compile(r"^answer (\w+) \d+\n((?:[0-9a-f]{8}\s)*)", re.MULTILINE)


def _answers(path):
    """The words of each answer, by name. A record leaves out the zeros that end an answer."""
    return {name: words.split() for name, words in _ANSWER.findall(path.read_text())}


def prepare(release, node, share):
    (stored,) = release.source.rglob("version-1.record")
    shutil.copy(stored, share / "stored.record")
    shutil.copy(release.build(parts.USERSPACE) / "usr/sbin/minkctl", share / "released-minkctl")
    node.run("./released-minkctl record $MINK_PCI released.record; "
             "minkctl record $MINK_PCI today.record")


def same_answers(node, _share):
    """Both versions asked the same device. Today's may have asked further questions."""
    status, output = node.start("minkctl diff released.record today.record").finish()
    differences = [line for line in output.splitlines() if "only in today.record" not in line]
    tap.expect(status in (0, 1) and not differences, f"status {status}: {output}")


def opens_whole(node, share):
    """Change the last word of every answer. Today's minkctl must then report each of them."""
    tap.expect_equal(node.run("minkctl diff stored.record stored.record"), "", "differences")
    answers = _answers(share / "stored.record")
    tap.expect(len(answers) >= 34, f"the record has only {list(answers)}")

    def changed(match):
        words = match[2].split() or ["00000000"]
        # Of a refusal, only the status in the first byte is compared.
        refused = words[0][:2] != "00" or len(words) < 3
        index, bit = (0, 1 << 24) if refused else (-1, 1)
        words[index] = f"{int(words[index], 16) ^ bit:08x}"
        return f"answer {match[1]} {len(words)}\n{' '.join(words)}\n"

    (share / "changed.record").write_text(_ANSWER.sub(changed,
                                                      (share / "stored.record").read_text()))
    status, output = node.start("minkctl diff stored.record changed.record").finish()
    tap.expect_equal((status, re.findall(r"^(\w+)\.", output, re.MULTILINE)), (1, list(answers)),
                     "the status, and the answers that differ")


def same_refusals(_node, share):
    """What the released model refused, today's refuses with the same status and syndrome."""
    today = _answers(share / "today.record")
    refused = {name: words for name, words in _answers(share / "stored.record").items()
               if name != "init_segment" and words and words[0][:2] != "00"}
    tap.expect(len(refused) >= 10, f"the record has only these refusals: {refused}")
    tap.expect_equal({name: today.get(name) for name in refused}, refused, "refusals")
