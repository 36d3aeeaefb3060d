"""Scene graphs: their rows, their full-text index, and the clips that wait for one."""

from __future__ import annotations

import json
import re
from collections.abc import Sequence
from typing import Any

from focusgraph_ros.core.records import Action, Entity, Relation, SceneGraph
from focusgraph_ros.store.database import LISTED, Store, id_list

MOST_SEARCH_WORDS = 64
# They are in nearly every caption or question, so they would match everything and rank nothing.
_COMMON_WORDS = frozenset(
    """a an and any are at be by can did do does for from go had has have how i in is it its me my of on or s
    saw see seen that the there this to was we were what when where which who with you your""".split()  # noqa: SIM905
)


def waiting(store: Store, limit: int, only_sketched: bool = False) -> list[tuple[int, int]]:
    """Clips that lack a caption, each with its failed attempts: untried ones first, and the newest first."""
    sql = """SELECT id, attempts FROM clips WHERE state = 'closed' AND has_sketch >= ?
        ORDER BY attempts, id DESC LIMIT ?"""
    return store.rows(sql, [only_sketched, limit])


def count_waiting(store: Store) -> int:
    return store.rows("SELECT count(*) FROM clips WHERE state = 'closed'")[0][0]


def add_graph(
    store: Store,
    clip_id: int,
    graph: SceneGraph,
    model: str,
    shown_ids: Sequence[int],
    lender_id: int | None = None,
) -> bool:
    """False, with nothing stored, if the clip was captioned or a frame shown was forgotten meanwhile.

    A graph that is borrowed from another clip is erased when that clip's own is forgotten.
    """
    with store.write() as db:
        is_stored = db.execute(
            f"""UPDATE clips SET state = 'captioned', description = ?, captioner = ?, error = NULL
            WHERE id = ? AND state = 'closed' AND ? = (SELECT count(*) FROM frames WHERE id {LISTED})""",
            [graph.description, model, clip_id, len(set(shown_ids)), id_list(shown_ids)],
        ).rowcount
        if not is_stored:
            return False
        sql = f"UPDATE frames SET is_captioned = id {LISTED} WHERE clip_id = ?"
        db.execute(sql, [id_list(shown_ids), clip_id])
        if lender_id:
            db.execute("INSERT INTO borrowed_graphs VALUES (?, ?)", [clip_id, lender_id])
        db.conn.executemany(
            "INSERT INTO objects VALUES (?, ?, ?, ?)",
            [(clip_id, o.name, o.kind, json.dumps(o.attributes, ensure_ascii=False)) for o in graph.objects],
        )
        relations = [(r.subject, r.predicate, r.object) for r in graph.relations]
        db.conn.executemany("INSERT INTO relations VALUES (?, ?, ?, ?)", [(clip_id, *r) for r in relations])
        actions = [(a.actor, a.action) for a in graph.actions]
        db.conn.executemany("INSERT INTO actions VALUES (?, ?, ?)", [(clip_id, *a) for a in actions])
        objects = [(*o.attributes, o.name, *([o.kind] if o.kind != "object" else [])) for o in graph.objects]
        db.execute(
            "INSERT INTO clip_text (rowid, description, objects, relations, actions) VALUES (?, ?, ?, ?, ?)",
            [
                clip_id,
                graph.description,
                *(", ".join(map(" ".join, r)) for r in (objects, relations, actions)),
            ],
        )
    return True


def add_failure(store: Store, clip_id: int, error: str, most_attempts: int) -> None:
    with store.write() as db:
        db.execute(
            """UPDATE clips SET attempts = attempts + 1, error = ?,
            state = iif(attempts + 1 >= ?, 'failed', state) WHERE id = ? AND state = 'closed'""",
            [error, most_attempts, clip_id],
        )


def revive_failed(store: Store) -> None:
    """Give each failed clip one more attempt, after all the others."""
    if store.rows("SELECT 1 FROM clips WHERE state = 'failed' LIMIT 1"):
        with store.write() as db:
            db.execute("UPDATE clips SET state = 'closed' WHERE state = 'failed'")


def graphs(store: Store, clip_ids: Sequence[int]) -> dict[int, SceneGraph]:
    """The graphs of those clips that have one."""

    def rows(columns: str, table: str) -> list[Any]:
        return store.rows(
            f"SELECT clip_id, {columns} FROM {table} WHERE clip_id {LISTED} ORDER BY rowid", ids
        )

    ids = [id_list(clip_ids)]
    with store.read():
        sql = f"SELECT id, description FROM clips WHERE id {LISTED} AND +state = 'captioned'"
        found = {id_: SceneGraph(description=description) for id_, description in store.rows(sql, ids)}
        for id_, name, kind, attributes in rows("name, kind, attributes", "objects"):
            found[id_].objects.append(Entity(name=name, kind=kind, attributes=json.loads(attributes)))
        for id_, subject, predicate, object_ in rows("subject, predicate, object", "relations"):
            found[id_].relations.append(Relation(subject=subject, predicate=predicate, object=object_))
        for id_, actor, action in rows("actor, action", "actions"):
            found[id_].actions.append(Action(actor=actor, action=action))
    return found


def search(
    store: Store, text: str, limit: int, clip_ids: tuple[int, int] = (0, 2**63 - 1)
) -> list[tuple[int, float]]:
    """The clips whose captions hold any word of `text`, best first, each with its BM25 score.

    `clip_ids` are the least and the greatest to look at.
    """
    distinct = dict.fromkeys(re.findall(r"[^\W_]+", text.lower()))
    words = [word for word in distinct if word not in _COMMON_WORDS]
    if not words:
        return []
    return store.rows(
        """SELECT rowid, -rank FROM clip_text WHERE clip_text MATCH ? AND rowid BETWEEN ? AND ?
        ORDER BY rank, rowid DESC LIMIT ?""",
        [" OR ".join(f'"{word}"' for word in words[:MOST_SEARCH_WORDS]), *clip_ids, limit],
    )
