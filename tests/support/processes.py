"""Looking at processes that may end at any moment."""

import psutil


def name_if_alive(process):
    try:
        return process.name() if process.is_running() and process.status() != "zombie" else None
    except psutil.NoSuchProcess:
        return None
