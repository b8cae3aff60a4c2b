from hypothesis import given, settings
from hypothesis import strategies as st

from supabase_evals.sandbox.output import CappedOutput


@settings(derandomize=True, deadline=None, database=None)
@given(st.lists(st.text("abc", max_size=12), max_size=8), st.integers(0, 40))
def test_head_and_tail_are_kept_however_the_stream_is_cut(chunks, limit):
    output = CappedOutput(limit)
    for chunk in chunks:
        output.feed(chunk.encode())
    whole = "".join(chunks)
    omitted, half = len(whole) - limit, limit // 2
    capped = f"{whole[:half]}\n[... {omitted} bytes omitted ...]\n{whole[half + omitted :]}"
    assert (output.truncated, output.text()) == ((True, capped) if omitted > 0 else (False, whole))
