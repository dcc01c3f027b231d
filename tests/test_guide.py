import re

import pandas as pd

from tests.studies import ROOT, run


def test_the_guides_commands_lead_from_a_file_to_predictions(tmp_path):
    script = "".join(re.findall(r"(?s)```sh\n(.*?)```", (ROOT / "docs/your-table.md").read_text()))
    command = 'heldout() { python -m heldout "$@"; }\n'
    output = run(tmp_path, "sh", "-ec", command + script, PYTHONPATH=str(ROOT))
    for said in ["Zeros look like gaps in glucose", "leads on accuracy", "95% interval", "['negative' 'positive']"]:
        assert said in output
    assert re.search(r"gaussian_nb .* better", output)
    predictions = pd.read_csv(tmp_path / "my-study/predictions.csv")
    assert list(predictions) == ["patient_id", "predicted", "probability"]
    assert predictions.patient_id.tolist() == pd.read_csv(tmp_path / "new.csv").patient_id.tolist()
    assert "predictions.csv" not in run(tmp_path / "my-study", "git", "ls-files")
