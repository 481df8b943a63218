"""Ten million context switches."""

from harness import Job, Trace

SWITCHES = Trace("switches", "switches", 10_000_000)
WALKED = Trace("switches-walked", "switches", 10_000_000, ("walked",))
BARE = Trace("switches-bare", "switches", 10_000_000, ("bare",))
COMPACT = Trace("switches-compact", "switches", 10_000_000, ("compact",), plain=BARE)

WAIT = "{etwlens} stacks wait {}"
CSV = "{etwlens} table context_switches --format csv {}"

JOBS = [
    Job("wait, walked stacks", WALKED, WAIT, cpu=1.5, is_slow=True),
    Job("wait, cached stacks", SWITCHES, WAIT, cpu=1.5),
    Job("wait, bare switches", BARE, WAIT, cpu=1.5),
    Job("switches as csv", SWITCHES, CSV, memory_mb=96),
    Job("compact switches as csv", COMPACT, CSV, memory_mb=96),
]
