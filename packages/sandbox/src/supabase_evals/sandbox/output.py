"""Keep the head and the tail of a stream, in bounded memory."""


class CappedOutput:
    def __init__(self, max_bytes: int) -> None:
        self._head_size = max_bytes // 2
        self._tail_size = max_bytes - self._head_size
        self._head = bytearray()
        self._tail = bytearray()
        self._omitted = 0

    @property
    def truncated(self) -> bool:
        return self._omitted > 0

    def feed(self, chunk: bytes) -> None:
        room = self._head_size - len(self._head)
        self._head += chunk[:room]
        self._tail += chunk[room:]
        excess = max(0, len(self._tail) - self._tail_size)
        del self._tail[:excess]
        self._omitted += excess

    def text(self) -> str:
        gap = f"\n[... {self._omitted} bytes omitted ...]\n" if self._omitted else ""
        return (self._head + gap.encode() + self._tail).decode(errors="replace")
