"""Puts the answers of single traces together."""

from __future__ import annotations

import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.compute as compute

from ..errors import FormatError, LimitError
from ..profile import Sample
from ._errors import FleetWarning
from ._files import Folder
from ._work import FRAME_SEPARATOR, STACK_KEYS, Outcome

FAN_IN = 16
# Sums are made in a type that cannot overflow, and checked when they are cast back.
_WIDE = pa.decimal128(38, 0)

OUTLIER_SCHEMA = pa.schema(
    [
        ("trace", pa.string()),
        ("distance", pa.float64()),
        ("total", pa.int64()),
        ("name", pa.string()),
        ("percent", pa.float64()),
        ("usual_percent", pa.float64()),
    ]
)


def to_pandas(table: Any) -> Any:
    return table.to_pandas(types_mapper=pd.ArrowDtype)


def in_one_unit(outcomes: Sequence[Outcome]) -> list[Outcome]:
    """Fails the profiles whose unit is not the commonest. A count, the fallback, loses a tie."""
    units = Counter(each.unit for each in outcomes if each.unit)
    usual = max(units, key=lambda unit: (units[unit], unit != "count"), default=None)

    def refuse(odd: Outcome) -> Outcome:
        message = f"its profile's unit is {odd.unit}, and that of others {usual}; choose a weight"
        return Outcome.failed(odd.trace, FormatError(message))

    return [each if each.unit in (None, usual) else refuse(each) for each in outcomes]


def uneven_columns(schemas: Sequence[Any]) -> list[str]:
    """Those that some schemas lack, or have in another type."""
    types: dict[str, list[Any]] = {}
    for schema in schemas:
        for column in schema:
            is_empty = column.type == pa.null()
            types.setdefault(column.name, []).append(pa.string() if is_empty else column.type)
    return [name for name, found in types.items() if found != [found[0]] * len(schemas)]


def _common_type(name: str, types: set[Any]) -> Any:
    types = types - {pa.null()} or {pa.string()}
    if len(types) == 1:
        return types.pop()
    if types == {pa.int64(), pa.uint64()}:
        return _WIDE
    if types <= {pa.int64(), pa.uint64(), pa.float64()}:
        return pa.float64()  # reading fails on an integer that this would round
    kinds = " and ".join(sorted(map(str, types)))
    warnings.warn(f"the column {name} is text, as traces give it as {kinds}", FleetWarning, 2)
    return pa.string()


def common_schema(schemas: Sequence[Any]) -> Any:
    """Every column of any schema, in a type that holds the values of all."""
    types: dict[str, set[Any]] = {}
    for schema in schemas:
        for column in schema:
            types.setdefault(column.name, set()).add(column.type)
    return pa.schema((name, _common_type(name, found)) for name, found in types.items())


def read_frame(trace: str, folder: Folder, schema: Any, columns: list[str] | None = None) -> Any:
    """One partition of a dataframe. Dask passes the `columns` that it needs."""
    wanted = pa.schema(map(schema.field, columns)) if columns is not None else schema
    part = folder.read_part(trace, wanted.names)
    if not wanted.names:
        return pd.DataFrame(index=range(len(part)))
    arrays = [
        part[each.name].cast(each.type)
        if each.name in part.column_names and part[each.name].null_count < len(part)
        else pa.nulls(len(part), each.type)
        for each in wanted
    ]
    return to_pandas(pa.table(arrays, schema=wanted))


def _sum_by(table: Any, keys: list[str], figures: list[str]) -> Any:
    aligned = table.combine_chunks()  # what came over the network may not be, and Arrow warns
    summed = aligned.group_by(keys, use_threads=False).aggregate([(f, "sum") for f in figures])
    return pa.table({**{k: summed[k] for k in keys}, **{f: summed[f"{f}_sum"] for f in figures}})


def read_stacks(trace: str, folder: Folder) -> Any:
    part = folder.read_part(trace, [*STACK_KEYS, "weight", "count"])
    wide = {name: part[name].cast(_WIDE) for name in ("weight", "count")}
    return pa.table({**{key: part[key] for key in STACK_KEYS}, **wide})


def sum_stacks(tables: Sequence[Any]) -> Any:
    return _sum_by(pa.concat_tables(tables), STACK_KEYS, ["weight", "count"])


def samples_of(stacks: Any) -> Iterator[Sample]:
    if compute.sum(compute.abs(stacks["weight"]), min_count=0).as_py() >= 2**63:
        raise LimitError("the fleet's total does not fit in 64 bits")
    for batch in stacks.to_batches(max_chunksize=4096):
        for row in batch.to_pylist():
            frames = row["frames"].split(FRAME_SEPARATOR) if row["frames"] else []
            figures = {"weight": int(row["weight"]), "count": int(row["count"])}
            yield Sample(**{**row, **figures, "frames": frames})


def _costs(trace: str, folder: Folder) -> tuple[Any, int]:
    """Each name's share of the trace's self cost, and that cost."""
    costs = _sum_by(folder.read_part(trace, ["name", "self"]), ["name"], ["self"])
    costs = costs.filter(compute.greater(costs["self"], 0))
    total = compute.sum(costs["self"], min_count=0).as_py()
    shares = compute.divide(costs["self"].cast(pa.float64(), safe=False), float(total or 1))
    return pa.table({"name": costs["name"], "share": shares}), total


def read_shares(trace: str, folder: Folder) -> Any:
    return _costs(trace, folder)[0]


def sum_shares(tables: Sequence[Any]) -> Any:
    return _sum_by(pa.concat_tables(tables), ["name"], ["share"])


def compare(trace: str, folder: Folder, summed_shares: Any) -> dict[str, Any]:
    """A row of OUTLIER_SCHEMA. The usual shares are the mean of all that have any cost."""
    own, total = _costs(trace, folder)
    if not total:
        return {"trace": trace, "total": 0}
    sums = summed_shares["share"].take(compute.index_in(own["name"], summed_shares["name"]))
    usual = compute.divide(sums, compute.sum(summed_shares["share"]))
    excess = compute.subtract(own["share"], usual)
    top = compute.index(excess, compute.max(excess)).as_py()
    return {
        "trace": trace,
        "distance": compute.sum(compute.max_element_wise(excess, 0.0)).as_py(),
        "total": total,
        "name": own["name"][top].as_py(),
        "percent": 100 * own["share"][top].as_py(),
        "usual_percent": 100 * usual[top].as_py(),
    }


def reduce_tree(client: Any, combine: Any, futures: list[Any]) -> Any:
    """Combines a few at a time, always in the same order, so that sums of floats do not vary."""
    while len(futures) > 1:
        groups = [futures[i : i + FAN_IN] for i in range(0, len(futures), FAN_IN)]
        futures = client.map(combine, groups, pure=False)
    return futures[0]
