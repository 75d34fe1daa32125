# SPDX-License-Identifier: GPL-2.0-or-later
"""What the whole launcher builds on: options, messages, the cache and host processes."""
