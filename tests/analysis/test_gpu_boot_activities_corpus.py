"""GPU work, a shutdown and activities in real traces."""

from collections import Counter


def test_every_gpu_packet_has_a_duration(etwlens, traces):
    rows = etwlens.json("table", "gpu", traces / "gpu.zip")
    packets = [row for row in rows if row["kind"] == "packet"]
    assert len(packets) == 2404
    assert all(row["duration_ns"] > 0 for row in packets)
    placed = [row for row in packets if row["engine"] is not None and row["pid"] is not None]
    assert len(packets) - len(placed) == 17
    assert all(0 <= row["run_ns"] <= row["duration_ns"] for row in placed)
    assert all(row["queued_ns"] >= 0 for row in placed)


def test_no_engine_is_busier_than_time_allows(etwlens, traces):
    for window in ([], ["--from", "1s", "--to", "1.002s"]):
        rows = etwlens.json("table", "gpu_summary", traces / "gpu.zip", "--by", "engine", *window)
        shares = [row["busy_percent"] for row in rows if row["engine"] is not None]
        assert shares and all(0 < share <= 100 for share in shares)


def test_displays_have_their_usual_rates(etwlens, traces):
    rows = etwlens.json("table", "gpu_summary", traces / "gpu.zip")
    assert [round(1e9 / row["p50_ns"]) for row in rows if row["kind"] == "vsync"] == [144, 60]


def test_a_shutdown_hours_after_the_start(etwlens, traces):
    rows = etwlens.json("table", "boot", traces / "shutdown.etl")
    exits = [row for row in rows if row["kind"] == "process"]
    assert Counter((row["operation"], row["phase"], row["session"]) for row in exits) == {
        ("stop", "user_session_shutdown", 1): 42,
        ("stop", "system_session_shutdown", 0): 18,
    }
    assert round(exits[0]["time_ns"] / 3600e9, 1) == 8.2
    phases = etwlens.json("table", "boot", "--summary", traces / "shutdown.etl")
    assert 4e9 < sum(phase["recorded_ns"] for phase in phases) < 4.3e9


def test_a_trace_soon_after_a_boot_is_none(etwlens, traces):
    assert "xbootmgr" in etwlens("table", "boot", traces / "dotnet-x64.etl.zip", status=1).stderr


def test_requests_without_opcodes_with_and_without_their_manifest(etwlens, corpus, traces):
    command = ["table", "activities", traces / "http-server.etl"]
    command += ["--start", 1, "--stop", 12, "--stop", 10]
    rows = etwlens.json(*command)
    assert Counter((row["kind"], row["paired_by"]) for row in rows) == {
        ("activity", "activity_id"): 291
    }
    events = etwlens.json(
        "events", traces / "http-server.etl", "--activity", rows[0]["activity_id"]
    )
    times = {event["id"]: event["time_ns"] for event in events}
    assert rows[0]["duration_ns"] == (times.get(12) or times[10]) - times[1]
    named = etwlens.json(*command, "--schemas", corpus / "schemas" / "http-service.man")
    assert [row["duration_ns"] for row in named] == [row["duration_ns"] for row in rows]


def test_collections_pair_as_the_gc_table_has_them(etwlens, traces):
    for name, count in (("dotnet-x64.etl.zip", 264), ("dotnet-gc.etl.zip", 742)):
        rows = etwlens.json("table", "activities", traces / name, "--name", "GC")
        collections = etwlens.json("table", "gc", traces / name)
        assert len(rows) == count
        assert Counter((row["pid"], row["duration_ns"]) for row in rows) == Counter(
            (row["pid"], row["collect_ns"]) for row in collections
        )


def test_a_cut_of_one_process_keeps_its_gpu_times(etwlens, traces, tmp_path):
    chosen = ["--process", 14808]
    etwlens("cut", traces / "gpu.zip", *chosen, "-o", tmp_path / "cut.etl")
    rows = etwlens.json("table", "gpu", traces / "gpu.zip", *chosen)
    assert rows and rows == etwlens.json("table", "gpu", tmp_path / "cut.etl", *chosen)
