# SPDX-License-Identifier: GPL-2.0-or-later
"""Tag matching on the stock stack, judged by rdma-core's tests and by UCX."""

from .lib import guests, rdma_core, tap

WITH_GRH = "LD_PRELOAD=/usr/local/lib/mink/loopback-grh.so"
# UCX makes its XRQs through DEVX. It gives the device only the buffers above a threshold, and
# connects its own QP for list operations from the first GID, whichever one it is told to use.
UCX = ("-x UCX_TLS=rc_mlx5,ud_mlx5:aux,self -x UCX_RC_MLX5_TM_ENABLE=y -x UCX_TM_THRESH=0 "
       "-x UCX_IB_GID_INDEX=0 -x UCX_LOG_LEVEL=debug")


def plain_verbs_cannot(node):
    """If this fails, libmlx5 has learnt RoCE, and the property can be on by default."""
    for name, (outcome, detail) in rdma_core.run(node, "test_tag_matching").items():
        tap.expect(outcome == "failed" and "Invalid argument" in detail, f"{name}: {detail}")


def mpi(*nodes):
    jobs = [node.start(f"mink-mpirun {UCX} mink-allreduce") for node in nodes]
    with jobs[1]:
        output = jobs[0].wait()
    tap.expect("Activate tag offload" in output, output[-2000:])
    tap.expect_equal(output.count("of 2: all sums are right"), 2, output[-2000:])


with tap.suite(), guests.boot("mlx5", "mlx5",
                              options=("--device-property", "tag-matching=on")) as nodes:
    results = rdma_core.run(nodes[0], "test_tag_matching", WITH_GRH)
    rdma_core.report(nodes[0], results)
    tap.report("rdma-core has 4 tests", len(results) == 4)
    tap.test("libmlx5 alone cannot make the SRQ", plain_verbs_cannot, nodes[0])
    tap.test("Open MPI with UCX's offload", mpi, *nodes)
