"""The library's cells and field values, as Python's."""

from __future__ import annotations

import ctypes
import json
from collections.abc import Callable
from datetime import datetime, timedelta, timezone
from operator import attrgetter
from typing import Any

from . import _abi
from ._abi import lib
from ._calls import call, until_null

_FILETIME_EPOCH = datetime(1601, 1, 1, tzinfo=timezone.utc)
_TICKS_PER_MICROSECOND = 10


def to_datetime(filetime: int) -> datetime | None:
    """None for a time that is not known, or lies outside the years 1601 to 9999."""
    if filetime < 0:
        return None
    try:
        return _FILETIME_EPOCH + timedelta(microseconds=filetime // _TICKS_PER_MICROSECOND)
    except OverflowError:
        return None


_NUMBER_TYPES: dict[int, Any] = {
    _abi.COLUMN_UNSIGNED: ctypes.c_uint64,
    _abi.COLUMN_HEX: ctypes.c_uint64,
    _abi.COLUMN_FLOAT: ctypes.c_double,
}
_CELL_CONVERTERS: dict[int, Callable[[Any], Any]] = {
    _abi.COLUMN_BOOLEAN: bool,
    _abi.COLUMN_TIME: to_datetime,
    _abi.COLUMN_JSON: json.loads,
}


def _read_column(batch: object, index: int, rows: int) -> list[Any]:
    cells = _abi.Cells(ctypes.sizeof(_abi.Cells))
    call(lib.etwl_batch_get_cells, batch, index, cells)
    if cells.offsets:
        ends = cells.offsets[: rows + 1]
        text = ctypes.string_at(cells.text, ends[-1]) if ends[-1] else b""
        values = [text[a : b - 1].decode() if b > a else None for a, b in zip(ends, ends[1:])]
    else:
        number_type = _NUMBER_TYPES.get(cells.type, ctypes.c_int64)
        numbers = (number_type * rows).from_address(cells.numbers)[:]
        values = [n if is_known else None for n, is_known in zip(numbers, cells.is_known[:rows])]
    convert = _CELL_CONVERTERS.get(cells.type)
    return [None if each is None else convert(each) for each in values] if convert else values


def read_batch(batch: object) -> list[dict[str, Any]]:
    rows = lib.etwl_batch_row_count(batch)
    names = [column[0].name.decode() for column in until_null(lib.etwl_batch_column, batch)]
    columns = [_read_column(batch, index, rows) for index in range(len(names))]
    return [dict(zip(names, row)) for row in zip(*columns)]


Reader = Callable[[_abi.Value], Any]
_value_at = _abi.Value.from_address


def _read_text(value: _abi.Value) -> str:
    return str(value.text[: value.text_size], "utf-8", "replace")


def _read_struct(value: _abi.Value) -> dict[str, Any]:
    members = map(_value_at, value.children[: value.count])
    return {member.name.decode(): _read_value(member) for member in members}


def _read_array(value: _abi.Value) -> list[Any]:
    return [_read_value(_value_at(element)) for element in value.children[: value.count]]


_READERS: dict[int, Reader] = {
    _abi.VALUE_NULL: lambda value: None,
    _abi.VALUE_INTEGER: attrgetter("integer"),
    _abi.VALUE_UNSIGNED: attrgetter("unsigned_integer"),
    _abi.VALUE_HEX: attrgetter("unsigned_integer"),
    _abi.VALUE_BOOLEAN: lambda value: bool(value.integer),
    _abi.VALUE_FLOAT: attrgetter("number"),
    _abi.VALUE_TIME: lambda value: to_datetime(value.integer),
    _abi.VALUE_BINARY: lambda value: value.bytes[: value.byte_count],
    _abi.VALUE_STRUCT: _read_struct,
    _abi.VALUE_ARRAY: _read_array,
}
_NEVER_NULL = (_abi.VALUE_INTEGER, _abi.VALUE_UNSIGNED, _abi.VALUE_HEX)


def _read_value(value: _abi.Value) -> Any:
    return _read_text(value) if value.is_named else _READERS.get(value.type, _read_text)(value)


def _reader_of(info: _abi.FieldInfo) -> Reader:
    """Plain numbers, and arrays of them, need no look at each value's type."""
    if info.is_mapped:
        return _read_value
    if info.element_type not in _NEVER_NULL:
        return _READERS[info.type] if info.type in _NEVER_NULL else _read_value
    read_element = _READERS[info.element_type]
    return lambda array: list(map(read_element, map(_value_at, array.children[: array.count])))


class FieldPlans(dict[int, list[tuple[str, Reader]]]):
    """For each schema, the names of its fields and the shortest way to read each."""

    def __missing__(self, schema: int) -> list[tuple[str, Reader]]:
        plan = []
        info = _abi.FieldInfo(ctypes.sizeof(_abi.FieldInfo))
        for index in range(lib.etwl_schema_field_count(schema)):
            call(lib.etwl_schema_get_field, schema, index, info)
            plan.append((info.name.decode(), _reader_of(info)))
        self[schema] = plan
        return plan

    def read(self, schema: int, address: int) -> dict[str, Any]:
        fields = _value_at(address)
        members = zip(self[schema], map(_value_at, fields.children[: fields.count]))
        return {name: read(member) for (name, read), member in members}
