import pytest

from support import EXAMPLES, run_python


def test_listing_and_sampling_take_five_lines():
    assert len(EXAMPLES[0].splitlines()) == 5
    *listed, sampled = run_python(EXAMPLES[0]).splitlines()
    assert "process:resident_memory bytes" in listed
    assert int(sampled.strip("[]").split()[0]) > 1 << 20


@pytest.mark.parametrize("index", range(1, len(EXAMPLES)))
def test_examples_pass_their_own_assertions(index, tmp_path):
    assert "assert " in EXAMPLES[index]
    run_python(EXAMPLES[index], cwd=tmp_path)
