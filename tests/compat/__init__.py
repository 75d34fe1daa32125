# SPDX-License-Identifier: GPL-2.0-or-later
"""The suites that check today's product against each release in tests/releases.txt."""
