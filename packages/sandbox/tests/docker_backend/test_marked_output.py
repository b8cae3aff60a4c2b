from hypothesis import given, settings
from hypothesis import strategies as st

from supabase_evals.sandbox.docker.commands import MarkedOutput

MARK = b"<mark>"
NEAR_MISSES = st.lists(st.sampled_from([b"<mar", b"ark>", b"007", b"\n", "é".encode()]))


@settings(derandomize=True, deadline=None)
@given(NEAR_MISSES, st.integers(0, 255), st.booleans(), st.integers(1, 20))
def test_output_and_exit_code_survive_any_split(pieces, code, closed, size):
    written = b"".join(pieces)
    stream = MARK + written + (MARK + b"%03dfrom the background" % code if closed else b"")
    output = MarkedOutput(MARK, 10_000)
    for start in range(0, len(stream), size):
        output.feed(stream[start : start + size])
    output.finish()
    assert (output.text(), output.exit_code) == (written.decode(), code if closed else None)
