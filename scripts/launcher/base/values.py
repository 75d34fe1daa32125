# SPDX-License-Identifier: GPL-2.0-or-later
"""The values that options take. Each function reads one from its text, or says what is wrong."""

import math
import os
import re
from argparse import ArgumentTypeError
from pathlib import Path

from . import link
from .options import KERNELS, Share

STACKS = ("mink", "mlx5", "rxe", "vfio")
LEAST_MIB, MOST_MIB = 256, 512 * 1024


def count(text: str, most: int) -> int:
    if not text.isdecimal() or not 1 <= int(text) <= most:
        raise ArgumentTypeError(f"'{text}' is not a number from 1 to {most}")
    return int(text)


def rank(text: str) -> int:
    number = text.removeprefix("node")
    if not number.isdecimal() or int(number) >= link.MAX_PORTS:
        raise ArgumentTypeError(f"'{text}' is not a rank from 0 to {link.MAX_PORTS - 1}")
    return int(number)


def seconds(text: str) -> float:
    try:
        number = float(text)
    except ValueError:
        number = math.nan
    if not 0 < number < 1e9:
        raise ArgumentTypeError(f"'{text}' is not a positive number of seconds")
    return number


def seed(text: str) -> int:
    if not re.fullmatch(r"[0-9]{1,20}", text) or int(text) >> 64:
        raise ArgumentTypeError(f"'{text}' is not a seed, which is a whole number below 2^64")
    return int(text)


def stacks(text: str) -> list[str]:
    for stack in text.split(","):
        if stack not in STACKS:
            raise ArgumentTypeError(f"unknown stack '{stack}' (choose from {', '.join(STACKS)})")
    return text.split(",")


def mebibytes(text: str) -> int:
    match = re.fullmatch(r"(\d{1,9}(?:\.\d+)?) ?(?:([MG])(?:I?B)?)?", text.upper())
    size = int(float(match[1]) * (1024 if match[2] == "G" else 1)) if match else 0
    if not LEAST_MIB <= size <= MOST_MIB:
        raise ArgumentTypeError(
            f"'{text}' is not a size from {LEAST_MIB}M to {MOST_MIB // 1024}G, such as 4G")
    return size


def packages(text: str) -> list[str]:
    names = text.replace(",", " ").split()
    for name in names:
        if not re.fullmatch(r"[a-z0-9][a-z0-9+.-]+", name):
            raise ArgumentTypeError(f"'{name}' is not the name of a Debian package")
    return names


def variable(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not name or not equals:
        raise ArgumentTypeError(f"'{text}' is not of the form KEY=VALUE")
    return name, value


def pattern(text: str) -> re.Pattern[str]:
    try:
        return re.compile(text, re.MULTILINE)
    except re.error as error:
        raise ArgumentTypeError(f"'{text}' is not a regular expression: {error}") from error


def path(text: str) -> Path:
    """A shell leaves the tilde in --option=~/name alone."""
    return Path(os.path.expanduser(text))


def folder(text: str) -> Path:
    if not text or not os.path.isdir(path(text)):
        raise ArgumentTypeError(f"'{text}' is not a directory")
    return path(text)


def kernel(text: str) -> str | Path:
    if text not in KERNELS and not path(text).is_dir():
        raise ArgumentTypeError(
            f"'{text}' is neither a kernel's build directory nor one of {', '.join(KERNELS)}")
    return text if text in KERNELS else path(text).resolve()


def share(text: str) -> Share:
    name = re.sub(r":r[ow]\Z", "", text)
    return Share(folder(name).absolute(), writable=not text.endswith(":ro"))
