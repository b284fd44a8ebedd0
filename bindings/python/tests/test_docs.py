import re

import pytest

import gpumetrics
from support import EXAMPLES, ROOT, run_python


def test_listing_and_sampling_take_five_lines():
    assert len(EXAMPLES[0].splitlines()) == 5
    *listed, sampled = run_python(EXAMPLES[0]).splitlines()
    assert "process:resident_memory bytes" in listed
    assert int(sampled.strip("[]").split()[0]) > 1 << 20


@pytest.mark.parametrize("index", range(1, len(EXAMPLES)))
def test_examples_pass_their_own_assertions(index, tmp_path):
    assert "assert " in EXAMPLES[index]
    run_python(EXAMPLES[index], cwd=tmp_path)


def test_the_data_frames_have_the_listed_columns():
    page = (ROOT / "docs/python.md").read_text()
    with gpumetrics.Timeline() as timeline, gpumetrics.Sampler("simulated:triangles") as sampler:
        for method in (sampler.reader().to_pandas, timeline.reader().events_to_pandas):
            listed = re.search(rf"^\| `{method.__name__}\(\)` \|(.*)", page, re.MULTILINE)[1]
            assert re.findall(r"`(\w+)`", listed) == list(method().columns)
