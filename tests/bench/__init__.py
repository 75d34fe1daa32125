# SPDX-License-Identifier: GPL-2.0-or-later
"""The benchmark; docs/performance.md has its method."""
