import json

import pytest

from nervura.demos import run_demo


@pytest.mark.reference
def test_a_map_of_1990_detects_the_documented_faults_of_1991(public_data, tmp_path):
    lines, _ = run_demo("water", public_data / "tables/water-treatment.data", tmp_path)
    documented = json.dumps(json.loads((public_data / "tables/expected.json").read_text()))
    alarm_dates = [line.strip()[:10].split("-") for line in lines[1:]]
    assert len(alarm_dates) <= 15
    assert (
        sum(f'"D-{int(day)}/{int(month)}/91"' in documented for _, month, day in alarm_dates) == 6
    )
