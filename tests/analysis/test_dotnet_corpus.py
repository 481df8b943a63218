"""The .NET tables on real traces, against TraceEvent's output and an independent reader's."""

import re
from collections import Counter

import pytest


def total(rows, column):
    return sum(row[column] for row in rows)


def test_a_process_that_was_there_before_and_after(etwlens, traces):
    """PerfView's own. Recording stops after 10 s, and the rundowns take until 12.6 s."""
    arguments = ("table", "gc", "--process", "3988", traces / "dotnet-x64.etl.zip")
    (collection,), (summary,) = etwlens.json(*arguments), etwlens.json(*arguments, "--summary")
    assert (collection["number"], collection["allocated_bytes"]) == (12, None)
    assert summary["span_ns"] == pytest.approx(10e9, rel=0.01)


def test_a_truncated_file_ends_with_its_last_event(etwlens, demo, tmp_path):
    half = tmp_path / "half.etl"
    half.write_bytes(demo.read_bytes()[: demo.stat().st_size // 2 + 1])
    (summary,) = etwlens.json("table", "gc", "--summary", half)
    (last,) = etwlens.json("sql", "SELECT max(time_ns) AS ns FROM events", half)
    assert summary["span_ns"] == last["ns"] < etwlens.json("info", half)["duration_ns"]


def test_the_rundown_starts_no_activity(etwlens, traces):
    rows = etwlens.json("table", "activities", "--summary", traces / "dotnet-gc.etl.zip")
    assert rows and not any(row["provider"].endswith("Rundown") for row in rows)


def test_no_method_has_0_bytes_of_il(etwlens, traces):
    sizes = {
        row["il_bytes"] for row in etwlens.json("table", "jit", traces / "dotnet-four-files.zip")
    }
    assert None in sizes and 0 not in sizes


@pytest.mark.parametrize(
    ("name", "count", "pid", "pause_ms"),
    [("dotnet-x64", 264, 3676, 28.97), ("dotnet-gc", 742, 23796, 900.63)],
)
def test_pauses(etwlens, traces, name, count, pid, pause_ms):
    trace = traces / f"{name}.etl.zip"
    rows = etwlens.json("table", "gc", trace)
    assert len(rows) == count
    own = [row for row in rows if row["pid"] == pid]
    assert round(total(own, "pause_ns") / 1e6, 2) == pause_ms
    (summary,) = etwlens.json("table", "gc", "--summary", "--process", pid, trace)
    assert (summary["count"], summary["pause_ns"]) == (len(own), total(own, "pause_ns"))


def test_kinds_of_collection(etwlens, traces):
    rows = etwlens.json("table", "gc", traces / "dotnet-gc.etl.zip")
    assert Counter(row["generation"] for row in rows) == {0: 409, 1: 240, 2: 93}
    kinds = Counter(row["kind"] for row in rows)
    assert kinds == {"blocking": 713, "background": 20, "foreground": 9}
    assert all(0 <= row["suspend_ns"] <= row["pause_ns"] <= row["duration_ns"] for row in rows)
    assert all(row["before_bytes"] and row["after_bytes"] for row in rows)


def test_every_process_has_a_mode(etwlens, traces):
    rows = etwlens.json("table", "gc", "--summary", traces / "dotnet-gc.etl.zip")
    modes = Counter((row["mode"], row["heaps"] > 1) for row in rows)
    assert modes == {("workstation", False): 46, ("server", True): 7}


def baseline_events(corpus, name):
    """The time in ms and the fields of each event of the GC with this name."""
    text = (corpus / "baselines" / "dotnet-two-gcs.txt").read_text(encoding="utf-8-sig")
    found = re.findall(rf"^EVENT ([\d,.]+): \S+/GC/{name} (.*)", text.replace(",", ""), re.M)
    return [(float(time), dict(re.findall(r"(\w+)=([^;]*);", rest))) for time, rest in found]


@pytest.mark.parametrize("index", [0, 1])
def test_collections_equal_the_baseline(etwlens, corpus, traces, index):
    rows = etwlens.json("table", "gc", traces / "dotnet-two-gcs.etl.zip")
    assert len(rows) == 2
    row = rows[index]
    names = ["SuspendEEStart", "SuspendEEStop", "RestartEEStop"]
    asked, suspended, restarted = (baseline_events(corpus, name)[index][0] for name in names)
    times = [row[column] / 1e6 for column in ("time_ns", "suspend_ns", "pause_ns")]
    assert times == pytest.approx([asked, suspended - asked, restarted - asked], abs=0.0011)
    names = ["Start", "HeapStats", "GlobalHeapHistory"]
    start, stats, history = (baseline_events(corpus, name)[index][1] for name in names)
    expected = {
        "pid": int(start["PID"]),
        "number": int(start["Count"]),
        "generation": int(start["Depth"]),
        "reason": start["Reason"],
        "after_bytes": int(stats["TotalHeapSize"]),
        "promoted_bytes": int(stats["TotalPromoted"]),
        "pinned_objects": int(stats["PinnedObjectCount"]),
        "compacted": "Compaction" in history["GlobalMechanisms"],
        "heaps": int(history["NumHeaps"]),
    }
    for number, heap in enumerate(["gen0", "gen1", "gen2", "loh", "poh"]):
        expected[f"{heap}_after_bytes"] = int(stats[f"GenerationSize{number}"])
    assert {column: row[column] for column in expected} == expected


def test_allocations(etwlens, traces):
    rows = etwlens.json("table", "allocations", traces / "dotnet-x64.etl.zip")
    assert (total(rows, "ticks"), total(rows, "bytes")) == (10_382, 1_108_915_440)
    assert (rows[0]["type"], rows[0]["bytes"]) == ("System.Object", 1_105_577_280)


def test_a_32_bit_process_with_the_runtimes_own_stacks(etwlens, traces):
    trace = traces / "dotnet-ngen.etl.zip"
    assert len(etwlens.json("table", "gc", trace)) == 1_050
    rows = etwlens.json("stacks", "alloc", trace)
    assert (total(rows, "self_count"), total(rows, "self")) == (52_698, 5_515_904_348)
    by_name = {row["name"]: row for row in rows}
    assert by_name["test.exe!Test.Main"]["total_percent"] > 99.9


@pytest.mark.parametrize(
    ("name", "count"), [("dotnet-x64.etl.zip", 290), ("dotnet-four-files.zip", 5_409)]
)
def test_compilations(etwlens, traces, name, count):
    rows = etwlens.json("table", "jit", traces / name)
    assert len({(row["tid"], row["time_ns"]) for row in rows}) == len(rows) == count
    assert all(row["method"] and row["duration_ns"] > 0 for row in rows)


def test_inlining(etwlens, traces):
    rows = etwlens.json("table", "inlining", traces / "win11-jit.etl")
    outcomes = Counter((row["inlined"], row["reason"] is None) for row in rows)
    assert outcomes == {(True, True): 3_810, (False, False): 2_792}


def test_exceptions(etwlens, traces):
    (row,) = etwlens.json("table", "exceptions", traces / "dotnet-x64.etl.zip")
    assert row["type"] == "System.IO.FileNotFoundException"
    assert row["stack_id"]


@pytest.mark.parametrize(
    ("table", "name"),
    [
        ("gc", "win7-system.zip"),
        ("allocations", "dotnet-gc.etl.zip"),
        ("inlining", "dotnet-x64.etl.zip"),
        ("heap", "dotnet-x64.etl.zip"),
    ],
)
def test_what_was_not_recorded_gets_advice(etwlens, traces, table, name):
    result = etwlens("table", table, traces / name, status=1)
    assert "Microsoft-Windows-DotNETRuntime:0x" in result.stderr
