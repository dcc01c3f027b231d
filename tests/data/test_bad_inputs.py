"""The first of the generated bad inputs. `python -m benchmarks.bad_inputs` runs many more."""

from benchmarks.bad_inputs import try_case


def test_a_bad_input_gives_a_result_or_our_own_error():
    # In case 808, one class has nearly all of the weight.
    assert {try_case(seed).partition(":")[0] for seed in [*range(25), 808]} == {"result", "error"}
