"""The one error that this package raises for its own reasons."""


class NotCapturedError(Exception):
    """A scorer asked for evidence that was never captured, or could not be found out.

    It says nothing about the agent, so the checks that rest on it are `unknown`.
    """
