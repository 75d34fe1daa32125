# SPDX-License-Identifier: GPL-2.0-or-later
"""Users' own kernels and rdma-core, as docs/your-code.md walks through them."""

import shutil
import subprocess
import time

from common.case import Case
from launcher import CHECKOUT
from launcher.base import cache, sandbox
from launcher.software import kernel, root

BUILD_SECONDS = 1500
GREETING = "hello from my build"


class OwnCode(Case):
    def env(self, script, *options):
        return self.finish(self.start("env", *options, "--", "sh", "-ec", script), 0,
                           seconds=BUILD_SECONDS)[0]

    def test_changed_mlx5_ib_and_selftests_in_a_kernel_tree(self):
        # The debug kernel's tree stands in for the user's, and spares a second build.
        kernel.debug(root.get())
        built = cache.home() / "debug-kernel-build" / root.get().identity / "tree"
        subprocess.run(["cp", "-a", built, self.folder / "linux"], check=True)
        shutil.copytree(CHECKOUT / "tests/selftests",
                        self.folder / "linux/tools/testing/selftests/mink")
        script = rf"""
            sed -i '/^static int __init mlx5_ib_init/,/^$/s/^$/\tpr_info("{GREETING}\\n");/' \
                drivers/infiniband/hw/mlx5/main.c
            make -s -j"$(nproc)" bzImage modules >&2"""
        # Mount the tree at the path where it was built, or make would build all of it again.
        subprocess.run(sandbox.command([root.get().tree], ["sh", "-ec", script],
                                       cwd="/mink/work/tree",
                                       write={"/mink/work/tree": self.folder / "linux"}),
                       check=True, timeout=BUILD_SECONDS)
        self.env('make -j"$(nproc)" -C linux/tools/testing/selftests TARGETS=mink')
        self.assertIn("ok 1 selftests: mink: mink-test-bypass # SKIP",
                      self.env("make -s -C linux/tools/testing/selftests TARGETS=mink run_tests"))

        output, _ = self.finish(self.start("run", "--stack", "mlx5", "--kernel", "linux", "--",
                                           "sh", "-ec", "dmesg; mink-test-data -v write"), 0)
        self.assertIn(GREETING, output)
        output, _ = self.finish(self.start(
            "run", "--kernel", "linux", "--", "make", "-s", "-C",
            "linux/tools/testing/selftests/mink", "run_tests",
            "TEST_GEN_PROGS=mink-test-cq mink-test-kernel", "TEST_GEN_MODS_DIR="), 0)
        self.assertRegex(output, "(?s)\nok 1 selftests: mink: mink-test-cq\n.*"
                                 "\nok 2 selftests: mink: mink-test-kernel\n")

    def test_templates_miss_no_edit_to_the_module_or_the_provider(self):
        self.finish(self.start("run", "--", "true"), 0)
        checkout = shutil.copytree(CHECKOUT, self.folder / "checkout",
                                   ignore=shutil.ignore_patterns(".git", "dist"))
        look = ("cat /sys/module/mink/version 2> /dev/null; "
                "cat /usr/lib/*/libibverbs/libmink-* | grep -ao 'edit [0-9]*'; true")
        word = time.time_ns()
        for source, line, expected in [
            ("userspace/provider/cq.c", f'char mink_edit[] = "edit {word}";',
             f"edit {word}\n"),
            ("kernel/core/pci.c", f'MODULE_VERSION("{word}");', f"{word}\nedit {word}\n"),
        ]:
            with (checkout / source).open("a") as file:
                print(line, file=file)
            launcher = self.start("run", "--", "sh", "-c", look, mink=checkout / "scripts/mink")
            self.assertEqual(self.finish(launcher, 0)[0], expected)
        self.assertEqual(self.finish(self.start("run", "--", "sh", "-c", look), 0)[0], "")

    def changed_rdma_core(self, options):
        self.env(rf"""mkdir rdma-core && cd rdma-core
            tar -c -C "$RDMA_CORE" --exclude=./build . | tar -x
            sed -i '/^int ibverbs_init/,/^$/s/^$/\tfputs("{GREETING}\\n", stderr);/' \
                libibverbs/init.c
            cmake -G Ninja -B build {options} -DNO_MAN_PAGES=1 -DNO_PYVERBS=1
            ninja -C build ibverbs mlx5 ibv_devinfo""")
        launcher = self.start("run", "--stack", "mink,mlx5,rxe", "--rdma-core", "rdma-core", "--",
                              "sh", "-ec", "ibv_devinfo; mink-test-data -v write")
        output, errors = self.finish(launcher, 0, f"node0: {GREETING}")
        self.assertIn(f"node1: {GREETING}", errors)
        self.assertEqual(output.count("PORT_ACTIVE"), 3)
        return errors

    def test_changed_rdma_core(self):
        self.assertNotIn("libibverbs: Warning", self.changed_rdma_core(""))

    def test_changed_rdma_core_built_in_place(self):
        self.changed_rdma_core("-DIN_PLACE=1")
