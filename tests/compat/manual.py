# SPDX-License-Identifier: GPL-2.0-or-later
"""What a release's manual documents, which is what its users may have relied on.

Each function fails if it finds less than the first release had, so that a manual in a new format
cannot leave a test with nothing to check.
"""

import re

from guests.lib import tap

# Values for the placeholders in the syntax of fault rules.
_EXAMPLES = {"P": "0.5", "TIME": "1ms", "OPCODE": "NOP", "SYNDROME": "1", "N": "2", "NAME": "SEND",
             "NUMBER": "0x11"}


def _at_least(count, found, what):
    tap.expect(len(found) >= count, f"the manual has only {len(found)} {what}: {found}")
    return found


def _rows(release, page, heading):
    """The cells of each row of the page's tables whose first column has that heading."""
    tables = re.findall(rf"^\| {heading} \|.*\n\|[-| ]+\n((?:\|.*\n)+)",
                        release.read(f"docs/{page}.md"), re.MULTILINE)
    return [[cell.strip().replace("\\|", "|") for cell in re.split(r"(?<!\\)\|", line)[1:-1]]
            for table in tables for line in table.splitlines()]


def _code(text):
    return re.findall(r"`([^`]+)`", text)


def _names(release, page, heading):
    return [name for row in _rows(release, page, heading) for name in _code(row[0])]


def options(release):
    """The options of `mink run`."""
    return _at_least(18, [name.split()[0] for name in _names(release, "launcher", "option")],
                     "options")


def variables(release, section):
    """The variables in one section of the launcher's page."""
    text = re.search(rf"^## {section}\n(.*?)^## ", release.read("docs/launcher.md"), re.M | re.S)[1]
    cells = re.findall(r"^\| (`[A-Z_]+`[^|]*)\|", text, re.MULTILINE)
    return _at_least(3, _code("".join(cells)), "variables")


def guest_commands(release):
    return _at_least(4, [name.split()[0] for name in _names(release, "launcher", "command")],
                     "commands")


def properties(release):
    """Each property of the device, with its default as text, or None if it has none."""
    defaults = {}
    for names, values, _ in _rows(release, "device", "property"):
        defaults |= zip(_code(names), values.split(", ") if values else [None] * len(names))
    return _at_least(10, defaults, "properties")


def counters(release):
    return _at_least(15, _names(release, "device", "counter"), "counters")


def _expand(syntax):
    """Yields the rules that a line of syntax such as `flap[,for=TIME]` describes."""
    if optional := re.search(r"\[([^]]*)\]", syntax):
        for choice in ("", optional[1]):
            yield from _expand(syntax.replace(optional[0], choice, 1))
        return
    status = "REM_ACCESS_ERR" if syntax.startswith("fail-wqe") else "LIMIT_EXCEEDED"
    values = _EXAMPLES | {"STATUS": status}
    yield re.sub(r"(?<==)[A-Z]+\b", lambda word: values.get(word[0], word[0]), syntax)


def fault_rules(release):
    """Every form of every fault and option, every name that they take, and every recipe."""
    page = release.read("docs/faults.md")
    rules = [rule for syntax in _names(release, "faults", "fault") for rule in _expand(syntax)]
    faults = {re.match(r"[\w-]+", rule)[0] for rule in rules}
    rules += [text for text in _code(re.sub(r"(?s)```.*?```", "", page))
              if re.split("[=,; ]", text)[0] in faults and not re.search(r"\[|=TIME|=N$", text)
              and "=" in text]
    rules += re.findall(r"--fault ([a-z]\S+)", page)
    for syntax, meaning in _rows(release, "faults", "option"):
        key, values = _code(syntax)[0].split("=")
        values = values.split("|") + (_code(meaning) if key == "packet" else [])
        rules += [rule for value in values for rule in _expand(f"drop,{key}={value}")]
    for area, names in _rows(release, "device", "area"):
        if area != "`ACCESS_REG`":
            rules += [f"fail-command={prefix}{name}" for prefix in _code(area) or [""]
                      for name in _code(names) if re.fullmatch(r"[A-Z0-9_]+", name)
                      and names.startswith("`")]
    return _at_least(130, sorted(set(rules)), "fault rules")
