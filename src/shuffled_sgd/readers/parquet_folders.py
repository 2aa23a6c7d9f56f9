"""A folder of Parquet files as one table.

Programs that write a table in parts often choose each part's types from its own values. So one
column may have integers in the first part, nothing in the second, and floats or text in the third.
"""

import json
import re
from pathlib import Path

import pandas as pd
import pyarrow as pa
from pyarrow import dataset

from shuffled_sgd.errors import InputError
from shuffled_sgd.words import listing, quote

_NAMELESS_INDEX = re.compile(r"__index_level_\d+__")  # pandas saves it with only some parts


def join_parts(folder: Path, parts: list[Path]) -> pd.DataFrame:
    """The parts' rows in turn. Each column gets a type that holds the values of every part."""
    if not parts:
        raise InputError(f"{folder}: holds no Parquet files")
    tables = _read_parts(folder, parts)
    first = tables[0]
    for part, table in zip(parts, tables, strict=True):
        if odd := sorted({*table.column_names} ^ {*first.column_names}):
            raise InputError(f"{part}: its columns and {parts[0].name}'s differ in {listing(odd)}")
    columns = {
        name: _join_column(folder, name, [table[name] for table in tables])
        for name in first.column_names
    }
    joined = pa.table(columns)
    return joined.replace_schema_metadata(_pandas_metadata(first, joined)).to_pandas()


def _read_parts(folder: Path, parts: list[Path]) -> list[pa.Table]:
    """Each part with its own types, and with the columns that its sub-folders' names give."""
    files = [str(part.absolute()) for part in parts]
    whole = dataset.dataset(files, partitioning="hive", partition_base_dir=str(folder.absolute()))
    fragments = list(whole.get_fragments())
    in_first_file = set(fragments[0].physical_schema.names)
    from_folders = [field for field in whole.schema if field.name not in in_first_file]
    tables = []
    for fragment in fragments:
        stored = fragment.physical_schema
        fields = [field for field in stored if not _NAMELESS_INDEX.fullmatch(field.name)]
        fields += [field for field in from_folders if field.name not in stored.names]
        tables.append(fragment.to_table(schema=pa.schema(fields, stored.metadata)))
    return tables


def _join_column(folder: Path, name: str, pieces: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    # The type of a piece without values says nothing.
    types = [piece.type for piece in pieces if piece.null_count < len(piece)]
    common = _common_type(list(dict.fromkeys(types)) or [pieces[0].type])
    if common is None:
        kinds = " and ".join(dict.fromkeys(map(str, types)))
        raise InputError(
            f"{folder}: column {quote(name)} has the types {kinds} in different parts;"
            " save it with one type"
        )
    chunks = []
    for piece in pieces:
        if piece.null_count == len(piece):
            chunks.append(pa.nulls(len(piece), common))
        else:
            # Beside floats, an integer above 2⁵³ is rounded, as it would be in a CSV file.
            chunks += piece.cast(common, safe=not pa.types.is_floating(common)).chunks
    return pa.chunked_array(chunks, common)


def _common_type(types: list[pa.DataType]) -> pa.DataType | None:
    """Text beside numbers makes all text, whose cells are then read as those of a CSV file are."""
    if len(types) == 1:
        return types[0]
    plain = [kind.value_type if pa.types.is_dictionary(kind) else kind for kind in types]
    if pa.string() in plain or pa.large_string() in plain:
        return pa.large_string()
    schemas = [pa.schema({"column": kind}) for kind in plain]
    try:
        return pa.unify_schemas(schemas, promote_options="permissive").types[0]
    except pa.ArrowException:
        return None


def _pandas_metadata(first: pa.Table, joined: pa.Table) -> dict[str, str]:
    """What pandas saved with the first part, such as its index, but for the types that changed."""
    if not (saved := first.schema.pandas_metadata):
        return {}
    changed = {field.name for field in joined.schema if field.type != first[field.name].type}
    for column in saved["columns"]:
        if column.get("field_name") in changed:
            column.update(pandas_type="object", numpy_type="object", metadata=None)
    return {"pandas": json.dumps(saved)}
