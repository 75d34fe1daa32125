# SPDX-License-Identifier: GPL-2.0-or-later
"""The tests of the recipe `pytest`. They run on node1, and break the server on node0."""

import subprocess

import pytest


def run(command):
    subprocess.run(command.split(), check=True)


def server_answers():
    return subprocess.call("timeout 10 rping -c -C 10 -V -a node0".split()) == 0


@pytest.fixture(autouse=True)
def server():
    run("mink-wait-port node0 7174")


def test_lossy_link():
    run("mink-fault drop=2%,packet=SEND")
    assert server_answers()
    run("mink-fault clear")


@pytest.mark.parametrize("failure, repair", [
    ("mink-fault drop=1,peer=node0", "mink-fault clear"),
    ("mink-node crash node0", "mink-node start node0")], ids=["partition", "crash"])
def test_server_comes_back(failure, repair):
    run(failure)
    assert not server_answers()
    run(repair)
    run("mink-wait-port node0 7174")
    assert server_answers()
