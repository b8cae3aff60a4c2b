import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.stats import binomtest, fisher_exact

from supabase_evals.scoring.rates import Rate, compare_rates

seeded = settings(derandomize=True, deadline=None, max_examples=150, database=None)
rates = (st.integers(1, 12) | st.integers(1, 1200)).flatmap(
    lambda runs: st.builds(Rate, st.integers(0, runs), st.just(runs))
)


def alone(before, after):
    return compare_rates({"cell": (before, after)})["cell"]


@seeded
@given(rates)
def test_the_interval_is_scipys_wilson_interval(rate):
    expected = binomtest(rate.passes, rate.runs).proportion_ci(method="wilson")
    assert rate.interval == pytest.approx(tuple(expected))


@seeded
@given(rates, rates)
def test_one_cells_p_value_is_scipys_fisher_test(a, b):
    table = [[rate.passes, rate.runs - rate.passes] for rate in (a, b)]
    assert alone(a, b).p_value == pytest.approx(fisher_exact(table).pvalue, rel=1e-6)


def test_no_runs_is_no_rate():
    assert (Rate().value, Rate().interval, Rate().pass_hat(1)) == (None, (0, 1), None)


def test_more_passes_than_runs_is_refused():
    with pytest.raises(ValueError, match="4 passes in 3 runs"):
        Rate(4, 3)


def test_pass_hat_is_the_chance_that_k_drawn_runs_all_pass():
    assert [Rate(3, 4).pass_hat(k) for k in range(1, 6)] == [0.75, 0.5, 0.25, 0, None]


@pytest.mark.parametrize(
    ("before", "after", "verdict"),
    [
        (Rate(3, 3), Rate(2, 3), "too-few-runs"),
        (Rate(3, 3), Rate(0, 3), "too-few-runs"),
        (Rate(10, 10), Rate(1, 10), "worse"),
        (Rate(1, 10), Rate(10, 10), "better"),
        (Rate(10, 10), Rate(0, 0), "too-few-runs"),
    ],
)
def test_only_a_gap_that_chance_cannot_explain_is_a_change(before, after, verdict):
    assert alone(before, after).verdict == verdict


def test_p_values_are_adjusted_by_holms_steps():
    cells = {n: (Rate(n, n), Rate(0, n)) for n in (3, 4, 5)} | {0: (Rate(), Rate(1, 1))}
    changes = compare_rates(cells)
    assert [changes[n].p_value for n in (5, 4, 3)] == pytest.approx([3 / 126, 2 / 35, 1 / 10])
    assert [changes[n].verdict for n in (5, 4, 3)] == ["worse", "too-few-runs", "too-few-runs"]


def test_more_runs_is_what_it_takes_to_settle():
    assert alone(Rate(3, 3), Rate(0, 3)).more_runs == 1
    runs = 3 + alone(Rate(3, 3), Rate(2, 3)).more_runs
    verdicts = [alone(Rate(n, n), Rate(round(n * 2 / 3), n)).verdict for n in (runs - 1, runs)]
    assert verdicts == ["too-few-runs", "worse"]


def test_no_number_of_runs_settles_equal_rates():
    assert alone(Rate(2, 4), Rate(3, 6)).more_runs is None
