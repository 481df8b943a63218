"""What a result leaves out is said, and what was not asked for is left out."""


def test_a_chain_counts_the_waits_that_have_no_length(etwlens, demo):
    turns = etwlens.json("table", "context_switches", "--process", "shop", demo)
    links = etwlens.json("table", "wait_chain", "--process", "shop", demo)
    startless = sum(turn["wait_ns"] is None for turn in turns)
    unfinished = sum(link["cause"] == "unfinished" for link in links)
    shown = etwlens("table", "wait_chain", "--summary", "--process", "shop", demo).stdout
    assert f"{startless} whose start was not recorded, and {unfinished} unfinished" in shown


def test_headers_alone_get_no_columns_for_fields(etwlens, demo):
    arguments = ("events", demo, "--name", "DiskIo/Read", "--format", "csv")
    assert "TransferSize" in etwlens(*arguments).stdout
    assert "TransferSize" not in etwlens(*arguments, "--headers").stdout
