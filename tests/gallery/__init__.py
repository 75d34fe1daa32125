# SPDX-License-Identifier: GPL-2.0-or-later
"""Programs with the well-known RDMA bugs, each with a corrected twin."""
