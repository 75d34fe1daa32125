# SPDX-License-Identifier: GPL-2.0-or-later
"""--share and --local."""

import os
import signal

from common.case import RUN, Case

ODD = "a b,c:d=\"e' $f\\n;é"

# What a shared folder cannot do.
DEMANDING = """
import mmap, os, sqlite3, tempfile
with open("mapped", "w+b") as file:
    file.truncate(4)
    mmap.mmap(file.fileno(), 4)[:] = b"data"
database = sqlite3.connect("database")
assert database.execute("pragma journal_mode=wal").fetchone() == ("wal",)
database.execute("create table t(c)")
database.close()
with tempfile.NamedTemporaryFile(dir=".", delete=False) as file:
    os.unlink(file.name)
    file.write(b"data")
    file.truncate(2)
    assert os.fstat(file.fileno()).st_size == 2
"""


class Folders(Case):
    def setUp(self):
        super().setUp()
        self.top, self.folder = self.folder, self.folder / "work"
        self.folder.mkdir()

    def write(self, files):
        for name, text in files.items():
            (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
            (self.folder / name).write_text(text)

    def files(self):
        return {str(path.relative_to(self.folder)): path.read_text(errors="replace")
                for path in self.folder.rglob("*") if path.is_file()}


class Share(Folders):
    def test_writable_and_read_only(self):
        self.write({f"../{ODD}/file": "odd\n", "../fixed/file": "fixed\n", "../private/file": ""})
        for action in RUN, ["env"]:
            with self.subTest(action):
                output, _ = self.finish(self.start(
                    *action, "--share", f"../{ODD}", "--share", f"{self.top}/fixed:ro", "--", "sh",
                    "-ec", """cat "../$0/file" ../fixed/file; test ! -e ../private
                              touch "../$0/$1" "$1"; touch ../fixed/new""", ODD, action[0]),
                    1, "Read-only file system")
                self.assertEqual(output, "odd\nfixed\n")
                self.assertTrue((self.top / ODD / action[0]).exists())
                self.assertTrue((self.folder / action[0]).exists())

    def test_guest_cannot_make_a_folder_writable(self):
        self.write({"../fixed/file": "fixed\n"})
        self.finish(self.start(*RUN, "--share", "../fixed:ro", "--", "sh", "-ec",
                               "mount -o remount,bind,rw ../fixed; echo > ../fixed/file"), 2,
                    "Read-only file system")
        self.assertEqual((self.top / "fixed/file").read_text(), "fixed\n")

    def test_nested_folders(self):
        self.write({"fixed/file": "", "../beside": ""})
        output, _ = self.finish(self.start(
            *RUN, "--share", "..:ro", "--share", "fixed:ro", "--", "sh", "-c",
            "for file in ../beside new fixed/file; do touch $file; echo $?; done"), 0)
        self.assertEqual(output.split(), ["1", "0", "1"])

    def test_interpreter_behind_symbolic_links(self):
        self.write({"../versions/1/python": "#!/bin/sh\necho interpreter\n"})
        (self.top / "versions/1/python").chmod(0o755)
        (self.top / "current").symlink_to("versions/1")
        (self.folder / "python3").symlink_to(self.top / "current/python")
        (self.folder / "python").symlink_to("python3")
        self.finish(self.start(*RUN, "--", "./python"), 127,
                    f"links to {self.top}/current/python, which is not found in the guest")
        for action in RUN, ["env"]:
            launcher = self.start(*action, "--share", "../current:ro", "--", "./python")
            self.assertEqual(self.finish(launcher, 0)[0], "interpreter\n")

    def test_folder_is_back_after_a_crash(self):
        self.write({"../data/file": ""})
        self.finish(self.start(*RUN, "--share", "../data", "--on", "0",
                               "touch ../data/$MINK_BOOTS; [ $MINK_BOOTS = 2 ] || sleep 1000",
                               "--on", "1", "mink-node crash 0 && mink-node start 0"), 0)
        self.assertTrue((self.top / "data/2").exists())


class Local(Folders):
    def test_what_a_shared_folder_cannot_do(self):
        self.finish(self.start(*RUN, "--local", "--", "python3", "-c", DEMANDING), 0)
        files = self.files()
        self.assertEqual((sorted(files), files["mapped"]), (["database", "mapped"], "data"))

    def test_only_changes_come_back(self):
        self.write({"kept": "", "edited": "old", "removed": "", f"{ODD}/{ODD}": "old"})
        os.utime(self.folder / "edited", (1, 1))
        inode = (self.folder / "kept").stat().st_ino
        self.finish(self.start(*RUN, "--local", "--", "sh", "-ec", """
            printf new > edited; touch -d @1 edited; printf new > "$0/$0"; rm removed
            mkdir -p empty/folder; ln -s absent link; install -m 751 kept program; mkfifo pipe
            truncate -s 1G sparse""", ODD), 0)
        self.assertEqual((self.folder / "sparse").stat().st_size, 1 << 30)
        self.assertLess((self.folder / "sparse").stat().st_blocks, 1 << 12)
        (self.folder / "sparse").unlink()
        self.assertEqual(self.files(), {"kept": "", "edited": "new", "removed": "", "program": "",
                                        f"{ODD}/{ODD}": "new"})
        self.assertEqual((self.folder / "kept").stat().st_ino, inode)
        self.assertEqual((self.folder / "program").stat().st_mode & 0o777, 0o751)
        self.assertEqual(os.readlink(self.folder / "link"), "absent")
        self.assertTrue((self.folder / "empty/folder").is_dir())

    def test_no_node_loses_its_files(self):
        self.write({"both": "old\n", "second": "old\n"})
        self.finish(self.start(*RUN, "-n", "2", "--local", "--", "sh", "-ec", """
            mkdir out; echo $MINK_RANK | tee both out/new out/$MINK_RANK; echo same > same
            if [ $MINK_RANK = 0 ]; then touch kind; else mkdir kind; touch kind/file; fi
            [ $MINK_RANK = 0 ] || echo 1 > second"""), 0, "this node's is out/new.node1")
        self.assertEqual(self.files(), {
            "both": "0\n", "both.node1": "1\n", "out/new": "0\n", "out/new.node1": "1\n",
            "out/0": "0\n", "out/1": "1\n", "same": "same\n", "second": "1\n", "kind": "",
            "kind.node1/file": ""})

    def test_the_host_does_not_lose_its_edit(self):
        self.write({"file": "old\n"})
        launcher = self.start(*RUN, "--local", "--", "sh", "-c",
                              "echo guest > file; echo; sleep 1000")
        launcher.stdout.readline()
        self.write({"file": "the host\n"})
        launcher.send_signal(signal.SIGINT)
        self.finish(launcher, 130)
        self.assertEqual(self.files(), {"file": "the host\n", "file.node0": "guest\n"})

    def test_files_come_back_after_any_failure(self):
        reporter = "trap 'echo late > late$MINK_RANK; exit' TERM; echo early > early$MINK_RANK"
        warning = ["--modules", self.module("dummy")]
        for status, options, end in ((3, [], "exit 3"), (124, ["--timeout", "4"], ":"),
                                     (125, warning, "modprobe dummy")):
            with self.subTest(status):
                self.folder = self.top / str(status)
                self.folder.mkdir()
                self.finish(self.start(
                    *RUN, "-n", "2", "--local", *options, "--", "sh", "-c",
                    f"{reporter}; mink-barrier x; [ $MINK_RANK = 0 ] || {end}; sleep 1000 & wait"),
                    status)
                self.assertLessEqual({"early0", "early1", "late0"}, set(self.files()))

    def test_files_come_back_from_a_node_that_is_crashed(self):
        self.finish(self.start(
            *RUN, "--local", "--on", "0",
            "echo $MINK_BOOTS >> log; mink-barrier x; [ $MINK_BOOTS = 2 ] || sleep 1000",
            "--on", "1", "mink-barrier x; mink-node crash 0; mink-node start 0; mink-barrier x"), 0)
        self.assertEqual(self.files(), {"log": "1\n2\n"})

    def test_other_folders_stay_shared(self):
        self.write({"meeting/place": ""})
        self.finish(self.start(*RUN, "-n", "2", "--local", "--share", "meeting", "--", "sh", "-ec",
                               "touch meeting/$MINK_RANK; mink-barrier x; ls meeting/0 meeting/1"),
                    0)

    def test_read_only_folder_takes_nothing_back(self):
        self.finish(self.start(*RUN, "--local", "--share", ".:ro", "--", "touch", "new"), 0)
        self.assertEqual(self.files(), {})
