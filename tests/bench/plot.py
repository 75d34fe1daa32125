# SPDX-License-Identifier: GPL-2.0-or-later
"""Bandwidth over message size, as SVG with logarithmic axes."""

import math
from statistics import median

from .measure import STACKS
from .perftest import SIZES

LEFT, RIGHT, TOP, BOTTOM = 70, 580, 40, 340
COLOURS = {"mink": "#0072b2", "mlx5": "#e69f00", "rxe": "#666666"}


def _text(x, y, text, anchor="middle", colour="black"):
    return f'<text x="{x:.0f}" y="{y:.0f}" text-anchor="{anchor}" fill="{colour}">{text}</text>'


def _line(points, colour, width=1):
    path = " ".join(f"{x:.0f},{y:.0f}" for x, y in points)
    return f'<polyline points="{path}" fill="none" stroke="{colour}" stroke-width="{width}"/>'


def _size(size):
    unit = size.bit_length() // 10 if size >= 1024 else 0
    return f"{size >> 10 * unit} {('B', 'KiB', 'MiB')[unit]}"


def svg(samples):
    series = {stack: [samples[f"write {size}", stack] for size in SIZES] for stack in STACKS}
    logs = [math.log10(value) for rows in series.values() for row in rows for value in row]
    low, high = math.floor(min(logs)), math.ceil(max(logs))

    def x(size):
        return LEFT + (RIGHT - LEFT) * math.log(size / SIZES[0], SIZES[-1] / SIZES[0])

    def y(value):
        return BOTTOM - (BOTTOM - TOP) * (math.log10(value) - low) / (high - low)

    parts = ['<rect width="640" height="380" fill="white"/>',
             _text(LEFT, 22, "ib_write_bw, MiB/s: median and range", "start")]
    for value in (10.0 ** power for power in range(low, high + 1)):
        parts += [_line([(LEFT, y(value)), (RIGHT, y(value))], "#dddddd"),
                  _text(LEFT - 8, y(value) + 4, f"{value:,g}", "end")]
    parts += [_text(x(size), BOTTOM + 22, _size(size)) for size in SIZES]
    for number, (stack, rows) in enumerate(series.items()):
        colour = COLOURS[stack]
        medians = [(x(size), y(median(row))) for size, row in zip(SIZES, rows)]
        parts.append(_line(medians, colour, 2))
        parts += [_line([(x(size), y(min(row))), (x(size), y(max(row)))], colour, 3)
                  for size, row in zip(SIZES, rows)]
        parts.append(_text(RIGHT - 100 + 50 * number, 22, stack, "end", colour))
    return ('<svg xmlns="http://www.w3.org/2000/svg" width="640" height="380" '
            'font-family="sans-serif" font-size="13">\n' + "\n".join(parts) + "\n</svg>\n")
