"""Sees through programs that only run another one: env, timeout, npx and their like."""

import re
from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

# Each with those of its options that take a value.
_WRAPPERS = {
    "builtin": "",
    "command": "",
    "env": "-u --unset -C --chdir",
    "exec": "-a",
    "nice": "-n",
    "nohup": "",
    "setsid": "",
    "stdbuf": "-i -o -e",
    "sudo": "-u --user -g --group",
    "time": "-f -o",
    "timeout": "-k --kill-after -s --signal",
    "xargs": "-a -d -I -L -n -P",
}
RUNNERS = {"bunx": "-p --package", "npx": "-p --package --cache", "pnpx": "--package"}
# Each with the verbs by which it runs a package's program.
MANAGERS = {"bun": "x run", "npm": "exec x", "pnpm": "dlx exec", "yarn": "dlx exec run"}
_MANAGER_OPTIONS = "-p --package -C --dir --cwd --prefix"
_MAX_WRAPPERS = 32
_ASSIGNMENT = re.compile(r"([A-Za-z_]\w*)=(.*)", re.DOTALL)


@dataclass(frozen=True)
class Unwrapped:
    argv: tuple[str, ...]
    wrappers: tuple[str, ...]
    env: dict[str, str]
    chdir: str | None


def program_name(word: str) -> str:
    """`supabase` for `./bin/supabase` and for `supabase@beta`."""
    return word.rpartition("/")[2].partition("@")[0]


def unwrap(words: Sequence[str], inherited: Mapping[str, str]) -> Unwrapped:
    argv, env, chdir = deque(words), dict(inherited), None
    wrappers: list[str] = []
    while argv and len(wrappers) < _MAX_WRAPPERS:
        name, whole = program_name(argv[0]), argv.copy()
        takes_value = _MANAGER_OPTIONS if name in MANAGERS else (_WRAPPERS | RUNNERS).get(name)
        if takes_value is None:
            break
        argv.popleft()
        options = _take_options(argv, takes_value)
        if name in MANAGERS and argv:
            if argv[0] in MANAGERS[name].split():
                argv.popleft()
                options += _take_options(argv, takes_value)
            elif name == "npm" or argv[0] != "supabase":
                argv.clear()
        elif name == "timeout" and argv:
            argv.popleft()
        elif name == "command" and any(option in ("-v", "-V") for option, _ in options):
            argv.clear()
        while argv and (assignment := _ASSIGNMENT.fullmatch(argv[0])):
            options.append((f"={assignment[1]}", assignment[2]))
            argv.popleft()
        if not argv:
            argv = whole
            break
        wrappers.append(name)
        for option, value in options:
            if option.startswith("="):
                env[option[1:]] = value
            elif option in ("-C", "--chdir", "--dir", "--cwd"):
                chdir = value
            elif name == "env" and option in ("-u", "--unset"):
                env.pop(value, None)
            elif name == "env" and option == "-i":
                env.clear()
    return Unwrapped(tuple(argv), tuple(wrappers), env, chdir)


def _take_options(argv: deque[str], takes_value: str) -> list[tuple[str, str]]:
    options = []
    while argv and argv[0].startswith("-"):
        option, equals, value = argv.popleft().partition("=")
        if option == "--":
            break
        if not equals and argv and option in takes_value.split():
            value = argv.popleft()
        options.append((option, value))
    return options
