"""Disk, file, network and memory figures of real traces."""

X64 = "dotnet-x64.etl.zip"


def count_and_bytes(rows, **wanted):
    chosen = [row for row in rows if wanted.items() <= row.items()]
    return len(chosen), sum(row["bytes"] for row in chosen)


def test_disk_requests_without_init_events(etwlens, traces):
    rows = etwlens.json("table", "disk_io", traces / "win7-system.zip")
    assert count_and_bytes(rows, operation="read") == (23, 2_392_064)
    assert count_and_bytes(rows, operation="write") == (330, 23_934_976)
    assert all(row["path"].startswith("C:\\") for row in rows if row["operation"] != "flush")
    starts = [row["time_ns"] for row in rows]
    assert starts == sorted(starts)


def test_disk_requests_with_stacks(etwlens, traces):
    rows = etwlens.json("table", "disk_io", traces / X64)
    assert count_and_bytes(rows, operation="read") == (1208, 19_564_544)
    read_ns = sum(row["duration_ns"] for row in rows if row["operation"] == "read")
    assert round(read_ns / 1e6, 2) == 2013.23
    assert all(row["stack_id"] and row["process"] for row in rows)
    profile = etwlens.json("stacks", "disk", traces / X64)
    assert sum(row["self"] for row in profile) == sum(row["duration_ns"] for row in rows)


def test_a_request_is_as_traceevent_shows_it(etwlens, traces):
    (row,) = etwlens.json("table", "disk_io", traces / X64, "--from", "1.48s", "--to", "1.49s")
    assert (row["pid"], row["tid"], row["priority"]) == (144, 1716, "normal")
    assert (row["bytes"], row["offset"]) == (8704, 5_412_451_328)
    assert row["duration_ns"] // 1000 == row["service_ns"] // 1000 == 3194
    assert row["path"].startswith("C:\\Windows\\System32\\")


def test_hard_faults(etwlens, traces):
    rows = etwlens.json("table", "hard_faults", traces / X64)
    assert len(rows) == 153
    assert all(row["duration_ns"] > 0 and row["stack_id"] for row in rows)


def test_the_kernel_loggers_sends(etwlens, traces):
    rows = etwlens.json("table", "network", traces / X64)
    assert count_and_bytes(rows, protocol="tcp", operation="send") == (240, 11_436_388)


def test_kernel_networks_receives(etwlens, traces):
    rows = etwlens.json("table", "network", traces / "kernel-network.etl")
    ipv4 = [row for row in rows if ":" not in row["local_address"]]
    assert count_and_bytes(ipv4, protocol="tcp", operation="receive") == (7968, 15_315_588)
    assert not any(row["remote_address"].startswith("224.") for row in ipv4)


def test_kernel_files_creates(etwlens, traces):
    (row,) = etwlens.json("table", "file_io", "--summary", "--by", "operation", traces / X64)
    assert (row["operation"], row["count"], row["failures"]) == ("create", 562, None)
    assert [row[key] for key in ("reads", "read_bytes", "writes", "write_bytes")] == [None] * 4
    assert (
        "no read or write events" in etwlens("table", "file_io", "--summary", traces / X64).stdout
    )


def test_the_peak_commit_of_a_process_that_exits(etwlens, traces):
    (row,) = etwlens.json("table", "commit", "--process", 3676, traces / X64)
    assert (row["source"], row["peak_commit_bytes"]) == ("exit", 10_784_768)
