"""Rows from the warehouse's files into a PostgreSQL table, in bounded memory."""

import shutil

from rankwh.engines.duck import DuckDB
from rankwh.postgres.connection import Session
from rankwh.postgres.tables import Table

# libpq buffers whatever the server has yet to read, so each piece is a COPY of its own.
PIECE_BYTES = 16 * 2**20
# PostgreSQL's text cannot hold NUL.
NUL_SIGN = "\N{SYMBOL FOR NULL}"


class Copier:
    def __init__(self, engine: DuckDB, session: Session) -> None:
        self.engine, self.session = engine, session
        self.tables_with_nul: set[str] = set()

    def copy(self, select: str, table: Table) -> int:
        """Append a query's rows to the table, and count them."""
        package, folder = self.session.package, self.engine.scratch_file("")
        export = package.query("postgres/export", select=select, folder=folder, piece_bytes=PIECE_BYTES)
        [(count,)] = self.engine.execute(export)
        for file in folder.iterdir():
            piece = file.read_bytes()
            if b"\0" in piece:
                self.tables_with_nul.add(table.name)
            with self.session.connection.cursor().copy(package.query("postgres/copy", table=table)) as stream:
                stream.write(piece.replace(b"\0", NUL_SIGN.encode()))
        shutil.rmtree(folder)
        return int(count)
