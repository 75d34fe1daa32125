# SPDX-License-Identifier: GPL-2.0-or-later
"""The suites that judge the product from inside guests, one module each."""
