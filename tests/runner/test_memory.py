# SPDX-License-Identifier: GPL-2.0-or-later
"""What `tests/run --full` remembers, in a small checkout and a cache of the test's own."""

import json
import os
import re
import shlex
import shutil
import signal
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1]
PATIENCE = 120

# Every suite notes its name in the file "ran", and then runs the shell file NAME.hook, if there is
# one. Neither file is an input, so a test can make a suite misbehave without changing its inputs.
CHECKOUT = {
    "tests/suites.txt": f"""
@no-suite = tests/suites.txt tests/skips.txt tests/bench
@product = product $(cat debian-version)
a | quick | lts | sh tests/a.sh | @product tests/start.sh tests/a.data
b | full | lts debug | {shlex.quote(sys.executable)} -S -m suites.b | @product
    tests/start.sh
""",
    "tests/skips.txt": "a | later | not yet\n",
    "tests/start.sh": 'echo "$1" >> ran; [ ! -e "$1.hook" ] || . "./$1.hook"',
    "tests/a.sh": 'set -- a; . tests/start.sh; echo aside >&2; cat tests/a.data',
    "tests/a.data": "1..2\nok 1 first\nok 2 later # SKIP\n",
    "tests/suites/__init__.py": "",
    "tests/suites/b.py": "import os\nfrom .lib import near\n"
                         "name = os.environ.get('MINK_KERNEL', 'b')\n"
                         "os.system(f'sh tests/start.sh {name}')\nprint('1..1\\nok 1')",
    "tests/suites/lib/__init__.py": "",
    "tests/suites/lib/near.py": "from ..lib.far import DISTANCE",
    "tests/suites/lib/far.py": "DISTANCE = 2",
    "tests/bench/speed.py": "",
    "product/code.c": "",
    "docs/manual.md": "",
    "debian-version": "13.1",
}
ALL = ["a", "b", "debug"]
TOTAL = "3 passed, 0 failed, 1 skipped"


class Memory(unittest.TestCase):
    def setUp(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        self.checkout, self.cache = folder / "a checkout", folder / "cache"
        self.env = {name: value for name, value in os.environ.items()
                    if not name.startswith("MINK_")} | {"MINK_CACHE": str(self.cache)}
        for name, text in CHECKOUT.items():
            self.write(name, text)

    def write(self, name, text):
        (self.checkout / name).parent.mkdir(parents=True, exist_ok=True)
        (self.checkout / name).write_text(text)

    def append(self, name, text="\n"):
        self.write(name, (self.checkout / name).read_text() + text)

    def start(self, arguments=("--full",), **variables):
        self.write("ran", "")
        runner = self.enterContext(subprocess.Popen(
            [sys.executable, TESTS / "run", "--tests", self.checkout / "tests", *arguments],
            text=True, env=self.env | variables, stdout=subprocess.PIPE, stderr=subprocess.STDOUT))
        self.addCleanup(runner.terminate)
        return runner

    def expect(self, ran, total=TOTAL, arguments=("--full",), **variables):
        """Run the runner, check which suites really ran and the total, and return the output."""
        runner = self.start(arguments, **variables)
        output, _ = runner.communicate(timeout=PATIENCE)
        self.assertEqual((self.checkout / "ran").read_text().split(), ran, output)
        self.assertEqual(re.findall(r"^\d+ passed.*", output, re.MULTILINE), [total], output)
        self.assertEqual(output.splitlines()[-1], total)
        self.assertEqual(runner.returncode, 0 if " 0 failed" in total else 1)
        return output

    def saved(self, name):
        (path,) = self.cache.glob(f"test-results/a-*/{name}")
        return path

    def test_result_is_remembered_with_its_log(self):
        self.assertNotIn("remembered", self.expect(ALL))
        logs = re.findall(r"^\S+ +\d+ tests .* remembered from .*, log (.*)", self.expect([]),
                          re.MULTILINE)
        self.assertEqual(len(logs), 3)
        self.assertCountEqual(Path(logs[0]).read_text().splitlines(),
                              ["aside", *CHECKOUT["tests/a.data"].splitlines()])

    def test_failure_is_remembered_until_the_inputs_change(self):
        self.write("a.hook", "echo 1..1; echo not ok 1 unlucky; exit 1")
        self.expect(ALL, "2 passed, 1 failed, 0 skipped")
        self.write("a.hook", "")
        self.expect(["a"], "1 passed, 0 failed, 1 skipped", ["a"])
        self.assertIn("FAILED unlucky", self.expect([], "2 passed, 1 failed, 0 skipped"))
        self.append("tests/a.sh")
        self.expect(["a"])

    def test_time_out_is_remembered_for_that_limit(self):
        self.write("tests/suites.txt", "a | quick | lts | sh tests/a.sh |")
        self.write("a.hook", "sleep 1000")
        limited = ["--full", "--timeout", "0.2"]
        self.start(limited).communicate(timeout=PATIENCE)
        self.write("a.hook", "")
        self.assertIn("timed out", self.expect([], "0 passed, 1 failed, 0 skipped", limited))
        self.expect(["a"], "1 passed, 0 failed, 1 skipped")

    def test_quick_and_named_suites_always_run_and_save_nothing(self):
        for _ in range(2):
            self.expect(["a"], "1 passed, 0 failed, 1 skipped", [])
            self.expect(["debug"], "1 passed, 0 failed, 0 skipped", ["--full", "full/debug-b"])
            self.expect([] if self.cache.exists() else ALL)
        self.assertEqual(len(list(self.cache.glob("test-results/*/result.json"))), 3)

    def test_change_runs_exactly_the_suites_that_it_can_affect(self):
        self.expect(ALL)
        for name, ran in (("product/code.c", ALL), ("debian-version", ALL), ("tests/start.sh", ALL),
                          ("tests/a.sh", ["a"]), ("tests/a.data", ["a"]),
                          ("tests/suites/b.py", ALL[1:]), ("tests/suites/__init__.py", ALL[1:]),
                          ("tests/suites/lib/far.py", ALL[1:]), ("docs/manual.md", []),
                          ("tests/bench/speed.py", []), ("tests/suites.txt", []),
                          ("tests/skips.txt", [])):
            with self.subTest(name):
                self.append(name)
                self.expect(ran)

    def test_new_renamed_and_executable_files(self):
        self.expect(ALL)
        for name, ran in (("product/new.c", ALL), ("tests/forgotten.txt", ALL), ("full.log", []),
                          ("product/.code.c.swp", []), ("tests/a.sh~", [])):
            with self.subTest(name):
                self.write(name, "")
                self.expect(ran)
        (self.checkout / "product/new.c").rename(self.checkout / "product/old.c")
        self.expect(ALL)
        (self.checkout / "tests/a.sh").chmod(0o755)
        self.expect(["a"])

    def test_only_its_own_row_and_skips_count(self):
        self.expect(ALL)
        self.append("tests/skips.txt", "*debug* | x | a reason\n")
        self.expect(["debug"])
        self.write("tests/suites.txt", CHECKOUT["tests/suites.txt"].replace("sh tests/a.sh",
                                                                            "sh -e tests/a.sh"))
        self.expect(["a"])
        self.write("tests/c.sh", "echo c >> ran; echo 1..1; echo ok 1")
        self.append("tests/suites.txt", "c | quick | lts | sh tests/c.sh |\n")
        self.expect(["c"], "4 passed, 0 failed, 1 skipped")
        self.write("tests/skips.txt", "*debug* | x | a reason\n")
        self.expect(["a"], "4 passed, 1 failed, 0 skipped")

    def test_variables(self):
        self.expect(ALL, MINK_ONLY="first")
        self.expect(ALL)
        self.expect([], MINK_ONLY="first")
        self.expect([], EDITOR="ed", MINK_MIRROR="elsewhere")
        self.expect(["a", "latest"], MINK_KERNEL="latest")

    def test_same_contents_elsewhere_and_later(self):
        self.expect(ALL)
        self.checkout = shutil.copytree(self.checkout, self.checkout.with_name("copy"),
                                        copy_function=shutil.copy)
        self.expect([])

    def test_run_goes_on_after_being_cut_off(self):
        for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP, signal.SIGKILL):
            with self.subTest(number):
                self.append("product/code.c")
                # The loop ends by SIGPIPE if the runner is killed and cannot end it.
                self.write("b.hook", "echo 1..1; echo ok 1; while echo waiting; do sleep 0.1; done")
                previous = signal.signal(signal.SIGHUP, signal.SIG_DFL)
                runner = self.start()
                signal.signal(signal.SIGHUP, previous)
                self.assertIn("waiting\n", iter(runner.stdout.readline, ""))
                runner.send_signal(number)
                self.assertNotIn("passed", runner.communicate(timeout=PATIENCE)[0])
                self.assertIn(runner.returncode, (128 + number, -signal.SIGKILL))
                self.write("b.hook", "")
                self.expect(["b", "debug"])

    def test_suite_that_is_stopped_from_outside_is_no_result(self):
        for hook in ("kill -KILL $$", "kill -TERM $$", "exit 130"):
            self.write("a.hook", hook)
            output = self.expect(["a"] if self.cache.exists() else ALL,
                                 "2 passed, 1 failed, 0 skipped")
            self.assertIn("not saved: it did not run to its end", output)
        self.write("a.hook", "")
        self.expect(["a"])

    def test_inputs_that_change_during_the_run_are_no_result(self):
        self.expect(ALL)
        for name, undo in (("tests/a.data", ""), ("debian-version", ""), ("tests/skips.txt", ""),
                           ("tests/a.data", "cp kept tests/a.data")):
            with self.subTest(f"{name} {undo}"):
                self.append("tests/a.sh")
                self.write("a.hook", f"cp {name} kept; echo 'a | b | c' >> {name}; {undo}")
                # The other suites run after the change, so only this one is in question.
                self.assertRegex(self.start().communicate(timeout=PATIENCE)[0],
                                 r"\na .* not saved: its inputs changed while it ran\n")
                self.write("a.hook", "")
                shutil.copy(self.checkout / "kept", self.checkout / name)
                self.expect(["a"])

    def test_failed_probe_leaves_the_suites_to_run(self):
        (self.checkout / "debian-version").unlink()
        for _ in range(2):
            self.assertIn("not saved: `cat debian-version` exited with status 1", self.expect(ALL))

    def test_damaged_or_foreign_memory_is_replaced(self):
        self.expect(ALL)
        whole = self.saved("result.json").read_bytes()
        for content in (b"", whole[:-9], b"\xff\0", b"null", b"[1, 2]",
                        whole.replace(b"skipped", b"passed"),
                        json.dumps({"version": 0, "passed": 7}).encode()):
            with self.subTest(content):
                self.saved("result.json").write_bytes(content)
                self.expect(["a"])
        self.saved("log").unlink()
        self.expect(["a"])
        result = self.saved("result.json")
        result.unlink()
        result.mkdir()
        self.expect(["a"])
        self.expect([])

    def test_cache_that_cannot_be_written(self):
        self.cache.write_text("a file in place of the folder")
        self.assertEqual(self.expect(ALL).count("# not saved: "), 3)

    def test_mink_clean_forgets(self):
        self.expect(ALL)
        subprocess.run([TESTS.parent / "scripts/mink", "clean"], env=self.env, check=True)
        self.expect(ALL)
