"""What tile-run --trace records of events.mlir: check_events.py FOLDER DEVICE."""
import subprocess
import sys
from pathlib import Path

import timeline

folder, device = Path(sys.argv[1]), sys.argv[2]
folder.mkdir(parents=True, exist_ok=True)


def trace(entry, *options, i=0, x=0.0, module=Path(__file__).parent / "events.mlir"):
    """Returns the launch's arguments, and all events in order of time."""
    subprocess.run(["tile-run", module, "--device", device, "--entry", entry, "--trace", folder / "trace.json",
                    *options, "--", str(i), str(x)], check=True, stdout=subprocess.DEVNULL)
    (launch,), tracks = timeline.read(folder / "trace.json")
    assert launch["name"] == entry and launch["args"]["module"] == "layer"
    return launch["args"], sorted((event for events in tracks.values() for event in events), key=lambda e: e["ts"])


def a_range_around_a_mark_records_three_events():
    launch, (outer, mark) = trace("three")
    assert launch["events"] == 3 and (outer["name"], mark["name"]) == ("range", "mark")
    assert outer["ts"] < mark["ts"] < outer["ts"] + outer["dur"]


def events_say_which_block_recorded_them():
    _, events = trace("three", "--grid", "3,2,2")
    blocks = sorted(event["args"]["block"] for event in events if event["name"] == "range")
    assert blocks == [[x, y, z] for x in range(3) for y in range(2) for z in range(2)]


def payloads_arrive_bit_for_bit_where_types_mix():
    signalling_nan = 0xFFA00001
    _, events = trace("payloads", i=signalling_nan - 2**32, x=-0.0)
    signed, unsigned, nan = (event["args"] for event in events)
    assert (signed["payload"], signed["end_payload_bits"]) == (signalling_nan - 2**32, "0x80000000")
    assert (unsigned["payload"], nan["payload_bits"], nan["payload"]) == (signalling_nan, "0xffa00001", "-nan")


def names_arrive_unchanged():
    assert [event["name"] for event in trace("names")[1]] == [
        'say "hi" \\n %s %41 $0', "größe 行列 🙂", "*/\n} trap; //\t\x1b[2J", "\n// tile-trace version 9"]
    # Perfetto shows these escapes as they are written.
    assert r'"*/\n} trap; //\t\u001b[2J"' in (folder / "trace.json").read_text(encoding="utf-8")


def events_before_an_exit_arrive():
    assert [event["name"] for event in trace("leaves", i=0)[1]] == ["before", "after"]
    assert [event["name"] for event in trace("leaves", i=1)[1]] == ["before"]


def more_events_in_a_row_than_a_warp_has_lanes_arrive_in_order():
    marks = "".join(f'%v{k} = constant <i32: {7 * k}> : tile<i32>\ntrace.mark "{k}", %v{k} : tile<i32>\n'
                    for k in range(70))
    module = folder / "row.mlir"
    module.write_text(f"cuda_tile.module @layer {{ entry @row(%i: tile<i32>, %x: tile<f32>) {{\n{marks}}} }}")
    _, events = trace("row", module=module)
    assert [(event["name"], event["args"]["payload"]) for event in events] == [(str(k), 7 * k) for k in range(70)]
    assert events[0]["ts"] < events[31]["ts"] < events[69]["ts"]


def a_block_records_thousands_of_events():
    launch, events = trace("trips", i=2000)
    assert (launch["events"], launch["dropped"]) == (5000, 0)
    assert [event["args"]["payload"] for event in events if event["name"] == "trip"] == list(range(2000))


def a_full_buffer_drops_events_and_counts_them():
    for size in (1, 32, 48, 64, 16 * 64, 16 * 65, 16 * 66, 16 * 67, 16 * 500):
        launch, events = trace("trips", "--grid", "3", "--trace-bytes", str(size), i=100)
        assert launch["events"] + launch["dropped"] == 750, (size, launch)
        assert size // 32 - 3 <= launch["events"] <= size // 16, (size, launch)
        assert bool(events) == bool(launch["events"])


for check in (a_range_around_a_mark_records_three_events, events_say_which_block_recorded_them,
              payloads_arrive_bit_for_bit_where_types_mix, names_arrive_unchanged, events_before_an_exit_arrive,
              more_events_in_a_row_than_a_warp_has_lanes_arrive_in_order, a_block_records_thousands_of_events,
              a_full_buffer_drops_events_and_counts_them):
    check()
