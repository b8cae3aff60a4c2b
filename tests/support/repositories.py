"""git, for repositories that a test makes."""

import subprocess


def git(*args):
    author = "-c", "user.name=test", "-c", "user.email=test@example.invalid"
    done = subprocess.run(["git", *author, *args], check=True, capture_output=True, text=True)
    return done.stdout
