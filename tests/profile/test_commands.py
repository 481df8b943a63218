import gzip
from pathlib import Path

import pytest

BASELINES = Path(__file__).parent / "baselines"
LONG_NAME = "engine.dll!std::vector<std::pair<" + "Component, " * 20 + "int> >::emplace_back"


def test_text_fits_a_terminal_with_long_names(etwlens, tmp_path):
    path = tmp_path / "long.folded"
    stacks = [";".join(f"{LONG_NAME}{n}" for n in range(depth + 1)) for depth in range(30)]
    path.write_text("".join(f"{stack};a.dll!leaf 1000\n" for stack in stacks))
    for command in (
        ["cpu", path],
        ["cpu", path, "--tree"],
        ["cpu", path, "--invert"],
        ["cpu", path, "--callers", "leaf"],
        ["diff", path, path],
    ):
        lines = [x for x in etwlens(*command, "--width", 80).stdout.splitlines() if "emplace" in x]
        assert lines
        assert max(map(len, lines)) <= 80
    assert "std::vector<…>::emplace_back0" in etwlens("cpu", path, "--limit=0", "--width=90").stdout


def test_a_tree_indents_at_forks(etwlens, tmp_path):
    path = tmp_path / "tree.folded"
    path.write_text("app.exe (1);main;run;a;b 60\napp.exe (1);main;run;c 39\napp.exe (1);main 1\n")
    assert etwlens("cpu", path, "--tree").stdout.splitlines()[2:] == [
        "Total       %  Self    Name (* hot path)",
        "  100  100.0%        * app.exe (1)",
        "  100  100.0%     1  * └ main",
        "   99   99.0%        *   run",
        "   60   60.0%        *   ├ a",
        "   60   60.0%    60  *   │ b",
        "   39   39.0%    39      └ c",
    ]


def test_a_histogram_agrees_with_time_filters(etwlens, demo):
    rows = etwlens.json("cpu", demo, "--by", "process", "--from=1s", "--to=2s", "--buckets", 2)
    late = etwlens.json("cpu", demo, "--by", "process", "--from=1.5s", "--to=2s")
    assert {r["pid"]: r["histogram"][1] for r in rows if r["histogram"][1]} == {
        r["pid"]: r["self"] for r in late
    }
    cpus = etwlens.json("info", demo)["cpus"]
    assert rows[0]["self_machine_percent"] == pytest.approx(100 * rows[0]["self"] / (cpus * 1e9))


@pytest.mark.parametrize("form", ["pprof", "folded"])
def test_a_trace_differs_from_its_saved_profile_by_nothing(etwlens, demo, tmp_path, form):
    path = tmp_path / "baseline"
    etwlens("cpu", demo, "--format", form, "-o", path)
    for options in ([], ["--process", "shop"], ["--by", "module"], ["--by", "process"]):
        rows = etwlens.json("diff", path, demo, "--fail-above", "0%", *options)
        assert rows
        assert {(row["delta"], row["total_delta"]) for row in rows} == {(0, 0)}


@pytest.mark.parametrize("form", ["pprof", "folded"])
@pytest.mark.parametrize(
    "rule",
    [
        "--by=module",
        "--preset=modules",
        "--preset=module-entries",
        "--preset=just-my-code",
        "--group=system.%!=>BCL",
        "--group=\\Windows\\*!=>OS",
        "--exclude=\\Windows\\*bcrypt",
    ],
)
def test_a_baseline_may_be_saved_with_the_rule_or_without(etwlens, demo, tmp_path, form, rule):
    path = tmp_path / "baseline"
    assert etwlens.json("cpu", demo, rule) != etwlens.json("cpu", demo)
    for saved_with in ([], [rule]):
        etwlens("cpu", demo, "--format", form, "-o", path, *saved_with)
        rows = etwlens.json("diff", path, demo, "--fail-above", "0%", rule)
        assert {(row["delta"], row["total_delta"]) for row in rows} == {(0, 0)}


@pytest.mark.parametrize("name", ["1.0.pprof", "1.0.folded"])
def test_baselines_of_every_release_open(etwlens, name):
    """These are synthetic, and were saved by that release: never make them again."""
    rows = etwlens.json("cpu", BASELINES / name, "--process", "shop")
    assert (rows[0]["name"], rows[0]["self_count"]) == (
        "system.text.regularexpressions.dll!System.Text.RegularExpressions.RegexInterpreter.TryMatchAtCurrentPosition",
        16,
    )
    assert sum(row["self_count"] for row in rows) == 93


def test_folded_allocations_are_bytes(etwlens, demo, tmp_path):
    path = tmp_path / "alloc.folded"
    etwlens("stacks", "alloc", demo, "-o", path)
    figures = [int(line.split()[-1]) for line in path.read_text().splitlines()]
    assert sum(figures) == sum(row["self"] for row in etwlens.json("stacks", "alloc", demo))
    rows = etwlens.json("diff", path, demo, "--source", "alloc", "--fail-above", "0%")
    assert sum(row["after"] for row in rows) == sum(row["before"] for row in rows) == sum(figures)


def test_what_a_saved_profile_cannot_answer_is_refused(etwlens, demo, tmp_path):
    waits, bare = tmp_path / "wait.pprof", tmp_path / "bare.folded"
    etwlens("stacks", "wait", demo, "-o", waits)
    assert "of the source wait, and not of cpu" in etwlens("cpu", waits, status=2).stderr
    assert etwlens.json("stacks", "wait", waits) and etwlens.json("diff", waits, waits)
    assert "one profile is of wait" in etwlens("diff", waits, demo, status=2).stderr
    bare.write_text("main;work 5\n")
    for owner in ("process", "thread"):
        assert f"name no {owner}" in etwlens("cpu", bare, f"--{owner}", "4", status=2).stderr


@pytest.mark.parametrize("form", ["pprof", "folded"])
@pytest.mark.parametrize(
    "options",
    [
        ["disk", "--weight", "bytes"],
        ["network", "--weight", "count"],
        ["event", "--weight", "TransferSize", "--unit", "bytes"],
    ],
)
def test_a_saved_profile_keeps_its_unit(etwlens, demo, tmp_path, form, options):
    path = tmp_path / f"baseline.{form}"
    etwlens("stacks", *options, demo, "-o", path)
    totals = [etwlens("stacks", *options, each).stdout.split()[1] for each in (demo, path)]
    assert totals[0] == totals[1] != "0"
    rows = etwlens.json("diff", path, demo, "--source", *options, "--fail-above", "0%")
    assert {row["delta"] for row in rows} == {0}


def test_profiles_that_measure_different_things_are_not_compared(etwlens, demo, tmp_path):
    disk, wait = tmp_path / "disk.pprof", tmp_path / "wait.pprof"
    etwlens("stacks", "disk", demo, "--weight", "service", "-o", disk)
    etwlens("stacks", "wait", demo, "-o", wait)
    events, folded = tmp_path / "events.pprof", tmp_path / "disk.folded"
    etwlens("stacks", "event", demo, "-o", events)
    etwlens("stacks", "disk", demo, "-o", folded)
    etwlens("diff", disk, disk, "--weight", "service")
    for arguments, status, words in [
        (["diff", disk, demo, "--source", "disk"], 2, "weighed by service and the other by time"),
        (["diff", disk, wait], 2, "one profile is of disk"),
        (["stacks", "disk", disk, "--weight", "time"], 2, "not weighed by time"),
        (["stacks", "event", events, "--unit", "bytes"], 2, "unit is count"),
        (["diff", events, demo, "--source=event", "--weight=TransferSize"], 2, "not weighed by"),
        (["stacks", "network", folded, "--weight", "time"], 2, "bytes|count"),
        (["stacks", "disk", demo, "--unit", "bytes"], 2, "--unit does not apply"),
        (["diff", wait, wait, "--include", "typo", "--fail-above", "5%"], 1, "nothing to judge"),
    ]:
        assert words in etwlens(*arguments, status=status).stderr
    scaled = etwlens("diff", BASELINES / "1.0.pprof", demo, "--normalize", "--format", "svg")
    assert "with the first scaled by" in scaled.stdout


def test_the_gate_sets_the_exit_status(etwlens, tmp_path):
    before, after, picture = tmp_path / "before", tmp_path / "after", tmp_path / "changes.svg"
    before.write_text("a.exe (1);a.exe!f 2000\na.exe (1);a.exe!g 20000\n")
    after.write_bytes(gzip.compress(b"a.exe (7);a.exe!f 2300\na.exe (7);a.exe!g 20000\n"))
    etwlens("diff", before, after)
    etwlens("diff", before, after, "--fail-above", "20%")
    etwlens("diff", after, before, "--fail-above", "10%")
    result = etwlens("diff", before, after, "--fail-above", "10%", "-o", picture, status=3)
    assert "a.exe!f: self rose from 2,000 to 2,300 (+15.0%)" in result.stderr
    assert "2,000 to 2,300" in picture.read_text()


def test_mistakes_are_refused(etwlens, demo):
    saved = BASELINES / "1.0.pprof"
    for arguments, status, words in [
        (["cpu", "absent.etl", "--fold", "a{b"], 2, "fold pattern 'a{b', at character 2"),
        (["cpu", demo, "--callers", "a", "--callees", "b"], 2, "either"),
        (["cpu", demo, "--depth", "2"], 2, "--depth"),
        (["cpu", saved, "--from", "1s"], 2, "--from"),
        (["cpu", saved, "--histogram"], 1, "no times"),
        (["diff", saved, demo, "--source", "event"], 2, "of the source cpu"),
        (["diff", saved, demo, "--process", "shop", "--children"], 2, "children"),
        (["diff", saved, demo, "--process", "typo", "--fail-above", "5%"], 1, "nothing to judge"),
    ]:
        assert words in etwlens(*arguments, status=status).stderr


def test_the_windows_folder_holds_the_kernel(etwlens, traces):
    rows = etwlens.json("cpu", traces / "dotnet-x64.etl.zip", "--group", "\\Windows\\*!->OS")
    assert rows[0]["name"] == "OS"
    assert not {"ntoskrnl.exe!?", "hal.dll!?", "ntdll.dll!?"} & {row["name"] for row in rows}


def test_real_events_are_weighed(etwlens, traces):
    trace = traces / "dotnet-x64.etl.zip"
    ticks = ["--name", "AllocationTick", "--weight", "AllocationAmount64", "--unit", "bytes"]
    rows = etwlens.json("stacks", "event", trace, *ticks)
    assert sum(row["self"] for row in rows) == 1_108_915_440
    assert sum(row["self_count"] for row in rows) == 10_382
    assert sum(row["self_count"] for row in etwlens.json("cpu", trace, "--idle")) == 79_528
