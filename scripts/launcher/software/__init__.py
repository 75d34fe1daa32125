# SPDX-License-Identifier: GPL-2.0-or-later
"""What guests run: the Debian root, kernels, QEMU, and the parts built from the checkout."""
