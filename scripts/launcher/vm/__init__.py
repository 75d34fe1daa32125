# SPDX-License-Identifier: GPL-2.0-or-later
"""Running guests: their QEMU processes, and the channels between them and the launcher."""
