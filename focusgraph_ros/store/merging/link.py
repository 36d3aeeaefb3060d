"""Two open memories, and copying rows from one to the other."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from sqlite_utils import Database

Row = dict[str, Any]


@dataclass
class Link:
    source: Database
    target: Database
    embedder: str | None  # the target's
    session_ids: dict[int, int] = field(default_factory=dict)  # the target's, by the source's
    map_ids: dict[str | None, str] = field(default_factory=dict)  # likewise, where the walls are the same

    def on_map(self, row: Row) -> Row:
        return row | {"map_id": self.map_ids.get(row["map_id"], row["map_id"])}

    def insert(self, table: str, row: Row) -> int:
        """The row gets a new id."""
        row = {name: value for name, value in row.items() if name != "id"}
        sql = f"INSERT INTO {table} ({', '.join(row)}) VALUES ({', '.join('?' * len(row))})"
        return self.target.execute(sql, list(row.values())).lastrowid or 0

    def update(self, table: str, key: str, id_: int, row: Row, columns: Sequence[str]) -> None:
        """It writes only if something differs."""
        names, marks = ", ".join(columns), ", ".join(f"?{number + 2}" for number in range(len(columns)))
        sql = f"UPDATE {table} SET ({names}) = ({marks}) WHERE {key} = ?1 AND ({names}) IS NOT ({marks})"
        self.target.execute(sql, [id_, *(row[name] for name in columns)])

    def copy_missing(
        self, table: str, key: str, source_id: int, target_id: int, model: str | None = None
    ) -> bool:
        """Copy the rows that have this key, unless the target has some. With `model`, only its rows."""
        where = f"FROM {table} WHERE {key} = ?" + (" AND model = ?" if model is not None else "")
        more = [] if model is None else [model]
        if self.target.execute(f"SELECT 1 {where}", [target_id, *more]).fetchone():
            return False
        rows = list(self.source.query(f"SELECT * {where} ORDER BY rowid", [source_id, *more]))
        for row in rows:
            self.insert(table, row | {key: target_id})
        return bool(rows)

    def epoch_id(self, source_id: int | None) -> int | None:
        """The target's epoch that says the same. It is closed: a jump of this robot's poses can't end it."""
        for row in self.source.query("SELECT * FROM pose_epochs WHERE id = ?", [source_id]):
            row = self.on_map(row) | {"session_id": self.session_ids.get(row["session_id"]), "is_open": 0}
            del row["id"]
            sql = f"SELECT id FROM pose_epochs WHERE ({', '.join(row)}) IS ({', '.join('?' * len(row))})"
            found = self.target.execute(sql, list(row.values())).fetchone()
            return found[0] if found else self.insert("pose_epochs", row)
        return None
