"""Many rows in one parameter: a JSON array of arrays, which PostgreSQL takes apart again.

That costs the two sides together half of what an SQL array for each column does.
"""

from typing import Any

import msgspec

# A FROM item: the message `m` that the row `given` names by its id and session.
GIVEN_MESSAGE = """LATERAL (
    SELECT ctid, * FROM queue.messages WHERE id = given.id AND session = given.session LIMIT 1
) m"""

_READERS = {"jsonb": "nullif(item->{}, 'null')", "bytea": "decode(item->>{}, 'base64')"}


class Columns:
    """Names and SQL types, in the order in which each row gives its values."""

    def __init__(self, **types: str) -> None:
        self.types = types

    def insert(self, table: str, rows: str, **computed: str) -> str:
        """A `computed` column has an expression, which can use the row as `given`."""
        values = {name: f"given.{name}" for name in self.types} | computed
        return f"""
            INSERT INTO {table} ({", ".join(values)})
            SELECT {", ".join(values.values())} FROM ({self.select(rows)}) given
        """

    def update(self, table: str, rows: str, *key: str, **computed: str) -> str:
        """An UPDATE of rows found by `key`. It goes by ctid, so the caller must hold their lock."""
        values = {name: f"given.{name}" for name in self.types if name not in key} | computed
        match = " AND ".join(f"{name} = given.{name}" for name in key)
        return f"""
            UPDATE {table} stored SET {", ".join(f"{n} = {v}" for n, v in values.items())}
            FROM ({self.select(rows)}) given,
                 LATERAL (SELECT ctid FROM {table} WHERE {match} LIMIT 1) found
            WHERE stored.ctid = found.ctid
        """

    def select(self, rows: str) -> str:
        values = ", ".join(
            f"{_READERS.get(type_, '(item->>{})').format(position)}::{type_} AS {name}"
            for position, (name, type_) in enumerate(self.types.items())
        )
        return f"SELECT {values} FROM jsonb_array_elements({rows}) AS item"


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()


def from_json(text: str | None, type_: Any) -> Any:
    return None if text is None else msgspec.json.decode(text, type=type_)
