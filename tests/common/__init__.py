# SPDX-License-Identifier: GPL-2.0-or-later
"""What the suites that are written with unittest share."""
