#!/usr/bin/env python3
"""Measures CPU time, wall time and peak memory, and prints Markdown tables.

A cost is a time divided by the CPU time of md5sum on the same file, in the same run.
"""

from __future__ import annotations

import argparse
import re
import runpy
import sys
import tempfile
from dataclasses import replace
from fnmatch import fnmatchcase
from pathlib import Path

from harness.model import BenchError, Job, Scaling, Trace
from harness.report import Row, markdown, measure_job, measure_scaling
from harness.workshop import SOURCE, Workshop


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("traces", nargs="*", type=Path, help="run the general jobs on these, not on synthetic ones")
    add("--only", action="append", metavar="TEXT", help="jobs whose names start so; * is any text")
    add("--list", action="store_true", help="list the jobs and stop")
    add("--use", action="append", default=[], metavar="NAME=FILE", help="a file for a job's trace")
    add(
        "--peer",
        action="append",
        default=[],
        metavar="'[JOB=]COMMAND {}'",
        help="also measure this command, beside every job or those whose names start with JOB",
    )
    add("--build", type=Path, default=SOURCE / "build", help="the build folder")
    add("--keep", type=Path, metavar="FOLDER", help="keep synthetic traces here for the next run")
    add("--scale", type=float, default=1.0, help="of the synthetic traces; goals are for 1")
    add("--rounds", type=int, default=5, help="times are the median of this many (default 5)")
    add("--jobs", type=int, default=2, help="threads of the command (default 2)")
    add("--check", action="store_true", help="exit with 3 when a goal is missed")
    arguments = parser.parse_args()
    if min(arguments.rounds, arguments.jobs, arguments.scale) <= 0:
        parser.error("--rounds, --jobs and --scale must be positive")
    return arguments


def find_jobs() -> list[Job | Scaling]:
    files = sorted(Path(__file__).parent.glob("jobs/*.py"))
    return [job for file in files for job in runpy.run_path(str(file))["JOBS"]]


def jobs_for(path: Path, jobs: list[Job | Scaling]) -> list[Job]:
    """The general jobs on a trace of the user's, for which there are no goals."""
    return [
        Job(f"{job.name.split()[0]} {path.name}", Trace(str(path), "", 0), job.command)
        for job in jobs
        if isinstance(job, Job) and job.suits_any_trace
    ]


def choose_jobs(arguments: argparse.Namespace) -> list[Job | Scaling]:
    jobs = find_jobs()
    if arguments.traces:
        jobs = [job for path in arguments.traces for job in jobs_for(path, jobs)]
    if not arguments.only:
        return [job for job in jobs if arguments.list or not job.is_slow]
    patterns = [f"{text}*" for text in arguments.only]
    for pattern in patterns:
        if not any(fnmatchcase(job.name, pattern) for job in jobs):
            raise BenchError(f"no job matches {pattern!r}; see --list")
    return [job for job in jobs if any(fnmatchcase(job.name, each) for each in patterns)]


def given_traces(arguments: argparse.Namespace) -> dict[str, Path]:
    known = {
        trace.name
        for job in find_jobs()
        for trace in ([job.trace] if isinstance(job, Job) else [job.small, job.large])
    }
    given = {str(path): path for path in arguments.traces}
    for text in arguments.use:
        name, _, file = text.partition("=")
        if name not in known:
            raise BenchError(f"--use {text}: NAME is one of {', '.join(sorted(known))}")
        given[name] = Path(file)
    for path in given.values():
        if not path.is_file():
            raise BenchError(f"{path}: no such file")
    return {name: path.resolve() for name, path in given.items()}


def peer_for(job: Job, peers: list[str]) -> str | None:
    for peer in peers:
        chosen = re.fullmatch(r"([\w. *]+)=(.+)", peer)
        if not chosen:
            return peer
        if fnmatchcase(job.name, f"{chosen[1]}*"):
            return chosen[2]
    return None


def measure(arguments: argparse.Namespace, workshop: Workshop) -> int:
    costs: list[Row] = []
    ratios: list[Row] = []
    has_failed = False
    for job in choose_jobs(arguments):
        print(job.name, file=sys.stderr)
        try:
            if isinstance(job, Job):
                peer = peer_for(job, arguments.peer)
                costs.append(measure_job(job, peer, workshop, arguments.rounds))
            else:  # a ratio of a given trace to a synthetic one would mean nothing
                has_both = {job.small.name, job.large.name} <= workshop.given.keys()
                chosen = workshop if has_both else replace(workshop, given={})
                ratios.append(measure_scaling(job, chosen, arguments.rounds))
        except BenchError as error:
            print(f"bench: {error}", file=sys.stderr)
            has_failed = True
    print("\n".join(markdown(rows) for rows in (costs, ratios) if rows), end="")
    is_missed = any(each.is_missed for row in costs + ratios for each in row.figures.values())
    return 1 if has_failed else 3 if arguments.check and is_missed else 0


def main() -> int:
    arguments = parse_arguments()
    if arguments.list:
        for job in choose_jobs(arguments):
            print(job.name + ("  (only when selected)" if job.is_slow else ""))
        return 0
    with tempfile.TemporaryDirectory(prefix="etwlens-bench-") as temporary:
        scratch = arguments.keep or Path(temporary)
        scratch.mkdir(parents=True, exist_ok=True)
        build, given = arguments.build.resolve(), given_traces(arguments)
        return measure(arguments, Workshop(build, scratch, arguments.scale, arguments.jobs, given))


if __name__ == "__main__":
    try:
        sys.exit(main())
    except (BenchError, OSError) as failure:
        sys.exit(f"bench: {failure}")
