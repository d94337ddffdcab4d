"""The SQLite file that holds a person's decisions. No row of it is ever deleted."""

import sqlite3
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from earlex.data.decisions import Decision, Fact, Mark
from earlex.errors import EarlexError

FORMAT = 1
"""The file's `user_version`. Every later release must read this one."""
WAIT_SECONDS = 30

_SCHEMA = (
    """CREATE TABLE decisions (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        made TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
        title TEXT NOT NULL,
        state TEXT NOT NULL DEFAULT 'standing'  -- or undone, or dropped once it cannot be redone
    )""",
    """CREATE TABLE marks (
        decision INTEGER NOT NULL REFERENCES decisions,
        kind TEXT NOT NULL, word TEXT NOT NULL,
        recording TEXT NOT NULL, start INTEGER NOT NULL, stop INTEGER NOT NULL,
        utterance TEXT NOT NULL, speaker TEXT NOT NULL
    )""",
    """CREATE TABLE facts (
        decision INTEGER NOT NULL REFERENCES decisions,
        word TEXT NOT NULL, name TEXT NOT NULL, value TEXT NOT NULL
    )""",
    "CREATE INDEX marks_by_decision ON marks (decision)",
    "CREATE INDEX facts_by_decision ON facts (decision)",
    f"PRAGMA user_version = {FORMAT}",
)


@dataclass(frozen=True)
class Log:
    """The decisions, inside one transaction. Those that stand form a stack."""

    connection: sqlite3.Connection

    def standing(self, known: Sequence[Decision] = ()) -> list[Decision]:
        """Oldest first. What is among `known`, an earlier result, is not read again."""
        ask = self.connection.execute
        titles = dict(ask("SELECT id, title FROM decisions WHERE state = 'standing' ORDER BY id"))
        held = [decision for decision in known if decision.id in titles]
        after = (held[-1].id if held else 0,)
        marks, facts = defaultdict(list), defaultdict(list)
        newer = "WHERE decision > ? ORDER BY decision, rowid"
        for id_, *row in ask(f"SELECT * FROM marks {newer}", after):
            marks[id_].append(Mark(*row))
        for id_, *row in ask(f"SELECT * FROM facts {newer}", after):
            facts[id_].append(Fact(*row))
        new = list(titles)[len(held) :]
        return held + [Decision(i, titles[i], tuple(marks[i]), tuple(facts[i])) for i in new]

    def undone(self) -> tuple[int, str] | None:
        """The id and title of the decision that a redo would bring back."""
        query = "SELECT id, title FROM decisions WHERE state = 'undone' ORDER BY id"
        return self.connection.execute(query).fetchone()

    def add(self, title: str, marks: Sequence[Mark], facts: Sequence[Fact]) -> None:
        database = self.connection
        database.execute("UPDATE decisions SET state = 'dropped' WHERE state = 'undone'")
        id_ = database.execute("INSERT INTO decisions (title) VALUES (?)", (title,)).lastrowid
        database.executemany(
            "INSERT INTO marks VALUES (?, ?, ?, ?, ?, ?, ?, ?)", ((id_, *mark) for mark in marks)
        )
        database.executemany(
            "INSERT INTO facts VALUES (?, ?, ?, ?)", ((id_, *fact) for fact in facts)
        )

    def set_standing(self, id_: int, stands: bool) -> None:
        state = "standing" if stands else "undone"
        self.connection.execute("UPDATE decisions SET state = ? WHERE id = ?", (state, id_))


@contextmanager
def opened(path: Path, write: bool = False) -> Iterator[Log]:
    """A transaction, on disk when the block ends. Writers take turns; readers make no file."""
    source = path if write or (path.exists() and path.stat().st_size) else ":memory:"
    try:
        with closing(sqlite3.connect(source, WAIT_SECONDS, isolation_level=None)) as database:
            database.execute("BEGIN IMMEDIATE" if write else "BEGIN")
            (found,) = database.execute("PRAGMA user_version").fetchone()
            if found > FORMAT:
                raise EarlexError(f"{path} was written by a newer Earlex: upgrade to use it")
            for statement in () if found else _SCHEMA:
                database.execute(statement)
            yield Log(database)
            database.execute("COMMIT")
    except sqlite3.Error as error:
        raise EarlexError(
            f"the decisions in {path} cannot be {'saved' if write else 'read'}: {error}"
        ) from error
