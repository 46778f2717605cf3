"""Reads a trace, and holds it to the published description of Chrome's Trace Event Format."""
import json
from collections import defaultdict
from decimal import Decimal
from pathlib import Path


def refuse(constant):
    raise ValueError(f"{constant} is not JSON")


def check_event(event):
    assert isinstance(event["name"], str) and all(type(event[key]) is int and event[key] > 0 for key in ("pid", "tid"))
    assert isinstance(event.get("args", {}), dict)
    keys = {"M": set(), "i": {"ts"}, "X": {"ts", "dur"}}[event["ph"]]
    assert set(event) - {"ph", "name", "pid", "tid", "args"} == keys, event
    assert all(isinstance(event[key], (int, Decimal)) and event[key] >= 0 for key in keys), event
    if event["ph"] == "M":
        assert event["name"] in ("process_name", "thread_name") and isinstance(event["args"]["name"], str)


def check_nesting(events):
    """Viewers drop a slice that overlaps another of its thread without lying inside it."""
    ends, now = [], 0
    for event in events:
        assert event["ts"] >= now, f"{event} is out of order"
        now = event["ts"]
        end = now + event.get("dur", 0)
        while ends and ends[-1] <= now and end > ends[-1]:
            ends.pop()
        assert not ends or end <= ends[-1], f"{event} straddles the end of a slice"
        ends.append(end)


def read(path):
    """Returns the launches, and the events of each (process name, thread name)."""
    trace = json.loads(Path(path).read_bytes().decode("utf-8"), parse_float=Decimal, parse_constant=refuse)
    assert trace["displayTimeUnit"] in ("ms", "ns")
    names, threads = {}, defaultdict(list)
    for event in trace["traceEvents"]:
        check_event(event)
        if event["ph"] == "M":
            names[event["name"], event["tid"]] = event["args"]["name"]
        else:
            threads[event["pid"], event["tid"]].append(event)
    for events in threads.values():
        check_nesting(events)
    tracks = {(names["process_name", process], names.get(("thread_name", thread))): events
              for (process, thread), events in threads.items()}
    launches = [event for (_, thread), events in tracks.items() if thread is None for event in events]
    return launches, {key: events for key, events in tracks.items() if key[1]}
