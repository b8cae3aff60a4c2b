"""One file's session: its transactions and its settings."""

import re

from supabase_evals.scoring.migrations.static.cursor import Cursor, InvalidError, require
from supabase_evals.scoring.migrations.static.state import DEFAULT_PATH, TEMPORARY, State
from supabase_evals.scoring.migrations.tokens import stored_name

# Each setting that is safe to pass over, with the values that are.
_SETTINGS = {
    "check_function_bodies": ".*", "client_encoding": "utf-?8", "client_min_messages": ".*",
    "default_table_access_method": "heap", "default_tablespace": "", "default_with_oids": "false",
    "idle_in_transaction_session_timeout": ".*", "lock_timeout": ".*", "row_security": ".*",
    "standard_conforming_strings": "on", "statement_timeout": ".*", "timezone": "utc",
    "transaction_timeout": ".*", "xmloption": ".*",
}  # fmt: skip


class Session:
    """Until it says otherwise, a file is one transaction."""

    def __init__(self, state: State) -> None:
        self._state = state
        self._savepoints: list[tuple[str, int]] | None = None
        self._began_at = 0
        state.paths.clear()

    def close(self) -> None:
        require(self._savepoints is None, "a transaction is left open")
        self._state.commit()
        temporary = (name for schema, name in self._state.touched if schema == TEMPORARY)
        self._state.fleeting.update(dict.fromkeys(temporary, True))

    def handles(self, cursor: Cursor) -> bool:
        """Carry the statement out, if it is about the session."""
        if cursor.take("select pg_catalog . set_config (", "select set_config ("):
            self._set_config(cursor)
        elif cursor.take("reset all", "reset search_path"):
            self._set_path(DEFAULT_PATH, is_local=False)
        elif scope := cursor.take("set local", "set session", "set"):
            self._set(cursor, is_local=scope == "set local")
        elif not self._controls_transaction(cursor):
            return False
        cursor.end()
        return True

    def _controls_transaction(self, cursor: Cursor) -> bool:
        if word := cursor.take("start transaction", "begin"):
            if word == "begin":
                cursor.take("work", "transaction")
            if self._savepoints is None:
                self._savepoints, self._began_at = [], self._state.savepoint()
        elif cursor.take("savepoint"):
            self._open_savepoints().append((cursor.name(), self._state.savepoint()))
        elif cursor.take("release savepoint", "release"):
            self._unwind_to(cursor.name()).pop()
        elif cursor.take("rollback to savepoint", "rollback to"):
            self._state.rollback(self._unwind_to(cursor.name())[-1][1])
        elif word := cursor.take("commit", "end", "rollback", "abort"):
            cursor.take("work", "transaction")
            if word in ("rollback", "abort"):
                # Releases of the CLI differ on whether this undoes what came before the BEGIN.
                before = self._state.savepoint() if self._savepoints is None else self._began_at
                require(not before, "it may also undo statements outside its transaction")
                self._state.rollback()
            self._state.commit()
            self._savepoints = None
        else:
            return False
        return True

    def _open_savepoints(self) -> list[tuple[str, int]]:
        if self._savepoints is None:
            raise InvalidError("a savepoint needs a BEGIN")
        return self._savepoints

    def _unwind_to(self, name: str) -> list[tuple[str, int]]:
        savepoints = self._open_savepoints()
        while savepoints and savepoints[-1][0] != name:
            savepoints.pop()
        require(savepoints, f"there may be no savepoint {name}")
        return savepoints

    def _set(self, cursor: Cursor, *, is_local: bool) -> None:
        name = cursor.name()
        cursor.expect("to", "=")
        if name != "search_path":
            value = cursor.token("word", "quoted", "string", "number").text.lower()
            require(name in _SETTINGS and re.fullmatch(_SETTINGS[name], value), "such a setting")
        elif cursor.take("default"):
            self._set_path(DEFAULT_PATH, is_local=is_local)
        else:
            path: list[str] = []
            while not path or cursor.take(","):
                path.append(cursor.token("string").text if cursor.sees("string") else cursor.name())
            self._set_path(tuple(path), is_local=is_local)

    def _set_config(self, cursor: Cursor) -> None:
        require(cursor.token("string").text == "search_path", "such a setting")
        cursor.expect(",")
        path = cursor.token("string").text
        require(re.fullmatch("([a-z_]+(, ?[a-z_]+)*)?", path), "such a path")
        is_local = cursor.expect(", true )", ", false )") == ", true )"
        self._set_path(tuple(re.findall("[a-z_]+", path)), is_local=is_local)

    def _set_path(self, path: tuple[str, ...], *, is_local: bool) -> None:
        for name in path:
            is_special = name.startswith(("pg_", "information_schema"))
            require(not is_special and name == stored_name(name), f"{name} on the search path")
        self._state.set(self._state.paths, "local", path if is_local else None)
        if not is_local:
            self._state.set(self._state.paths, "session", path)
