# SPDX-License-Identifier: GPL-2.0-or-later
"""Finding the files of the checkout that can change a suite's result."""

import ast
import functools

# The folders that Python imports from. A file in them that no row of the table accounts for is
# taken to be an input of every suite, so that a forgotten file costs time and not a wrong result.
SOURCE_FOLDERS = ("tests", "scripts")


def _is_litter(name):
    """Whether Python or an editor has left this file or folder behind."""
    return name == "__pycache__" or name.startswith(".") or name.endswith("~")


def _files_in(path):
    if path.is_file():
        yield path
    elif path.is_dir():
        for child in path.iterdir():
            if not _is_litter(child.name):
                yield from _files_in(child)


def _module_files(folders, name):
    """Yields the files that importing a dotted name would run, if it is in any of the folders."""
    for folder in folders:
        for part in name.split("."):
            yield from filter(lambda path: path.is_file(),
                              (folder / f"{part}.py", folder / part / "__init__.py"))
            folder /= part


class Files:
    """One look at a checkout. Make another to see later changes."""

    def __init__(self, checkout, table):
        self._checkout = checkout
        self._table = table
        self._roots = [checkout / name for name in SOURCE_FOLDERS]
        # Most suites share most of their inputs, so read each only once.
        self._glob = functools.cache(self._glob)
        self._imported_by = functools.cache(self._imported_by)

    def of(self, suite):
        return self._declared(suite) | self._unaccounted

    @functools.cached_property
    def _unaccounted(self):
        files = self.matching(SOURCE_FOLDERS) - self.matching(self._table.unused.paths)
        return files.difference(*map(self._declared, self._table.suites.values()))

    def matching(self, patterns):
        return set().union(*map(self._glob, patterns))

    def _glob(self, pattern):
        return {file for path in self._checkout.glob(pattern) for file in _files_in(path)}

    def _declared(self, suite):
        """The files of the suite's row, and every Python module that those import."""
        files = self.matching(suite.inputs.paths)
        for command in (suite.command, *suite.inputs.probes):
            files.update(self._named_by(command))
        pending = list(files)
        while pending:
            new = self._imported_by(pending.pop()) - files
            files |= new
            pending += new
        return files

    def _named_by(self, command):
        for previous, word in zip(("", *command), command):
            if previous == "-m":
                yield from _module_files(self._roots, f"{word}.__main__")
            elif not word.startswith("/") and (self._checkout / word).is_file():
                yield self._checkout / word

    def _imported_by(self, file):
        return set(self._read_imports(file) if file.suffix == ".py" else ())

    def _read_imports(self, file):
        try:
            tree = ast.parse(file.read_bytes())
        except (SyntaxError, ValueError):
            # Python cannot import anything through this file either, until it changes.
            return
        for node in ast.walk(tree):
            if isinstance(node, (ast.Import, ast.ImportFrom)):
                level, module = getattr(node, "level", 0), getattr(node, "module", None)
                folders = [file.parents[level - 1]] if level else [file.parent, *self._roots]
                for alias in node.names:
                    yield from _module_files(folders, ".".join(filter(None, (module, alias.name))))
