# SPDX-License-Identifier: GPL-2.0-or-later
"""The mink launcher."""

from pathlib import Path

CHECKOUT = Path(__file__).resolve().parents[2]
