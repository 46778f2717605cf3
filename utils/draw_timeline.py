"""Draws one multiprocessor of a trace as an SVG, for the manual. Perfetto shows all of it.

usage: draw_timeline.py TRACE.json FROM_US TO_US > PICTURE.svg
"""
import json
import sys
from collections import defaultdict
from html import escape
from pathlib import Path
from typing import Any

Event = dict[str, Any]
LEFT, WIDTH, ROW, LETTER = 84, 800, 18, 6
COLOURS = {"await load": "#d9534f", "await free stage": "#e0a030", "await product": "#8e6bbf", "epilogue": "#76b041",
           "descriptors": "#4fb3bf"}
OTHER = "#d5e2ee"


def tracks_of_first_multiprocessor(events: list[Event]) -> dict[str, list[Event]]:
    names = [event for event in events if event["name"] == "thread_name" and event["ph"] == "M"]
    roles = {event["tid"]: event["args"]["name"] for event in names if event["pid"] == names[0]["pid"]}
    tracks = defaultdict(list)
    for event in events:
        if event["ph"] == "X" and event["tid"] in roles:
            tracks[roles[event["tid"]]].append(event)
    return tracks


def draw_track(ranges: list[Event], top: int, start: float, end: float) -> tuple[list[str], int]:
    """Each range goes below those that hold it. Returns the shapes, and the rows that they take."""
    shapes: list[str] = []
    open_ends: list[float] = []
    rows = 0
    for event in ranges:
        open_ends = [time for time in open_ends if time > event["ts"]] + [event["ts"] + event["dur"]]
        first, last = (WIDTH * (time - start) / (end - start) for time in (event["ts"], open_ends[-1]))
        first, last = max(first, 0), min(last, WIDTH)
        if first >= last:
            continue
        rows = max(rows, len(open_ends))
        x, y = LEFT + first, top + ROW * (len(open_ends) - 1)
        colour = COLOURS.get(event["name"].rpartition(" ")[0], OTHER)
        shapes.append(f'<rect x="{x:.1f}" y="{y}" width="{last - first:.1f}" height="{ROW - 2}" fill="{colour}"/>')
        if last - first > LETTER * len(event["name"]):
            shapes.append(f'<text x="{x + 3:.1f}" y="{y + 12}">{escape(event["name"])}</text>')
    return shapes, rows


def draw(events: list[Event], start: float, end: float) -> str:
    shapes = [f'<text x="{LEFT + 130 * place}" y="14"><tspan fill="{colour}">&#9632;</tspan> {name}</text>'
              for place, (name, colour) in enumerate(COLOURS.items())]
    shapes += [f'<text x="{LEFT + WIDTH * tick // 10}" y="36" text-anchor="middle">'
               f'{start + (end - start) * tick / 10:g} &#181;s</text>' for tick in range(11)]
    top = 44
    for role, ranges in tracks_of_first_multiprocessor(events).items():
        track, rows = draw_track(ranges, top, start, end)
        shapes += [f'<text x="6" y="{top + 12}" font-weight="bold">{escape(role)}</text>', *track]
        top += ROW * rows + 10
    return "\n".join([f'<svg xmlns="http://www.w3.org/2000/svg" width="{LEFT + WIDTH + 24}" height="{top}" '
                      'font-family="sans-serif" font-size="11"><rect width="100%" height="100%" fill="white"/>',
                      *shapes, "</svg>"])


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    print(draw(json.loads(Path(sys.argv[1]).read_bytes())["traceEvents"], float(sys.argv[2]), float(sys.argv[3])))
