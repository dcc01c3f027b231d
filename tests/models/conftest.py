import numpy as np
import pandas as pd
import pytest


@pytest.fixture
def clinic():
    """Numbers with gaps and a category, all of which matter."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"age": rng.normal(60, 12, 400).round(1), "dose": rng.gamma(2, 150, 400).round(1)})
    frame["ward"] = rng.choice(["east", "north", "south"], 400)
    log_odds = (frame.age - 60) / 8 - frame.dose / 300 + 1.5 * (frame.ward == "north")
    frame["label"] = np.where(rng.logistic(size=400) < log_odds, "yes", "no")
    frame.loc[::25, "dose"] = np.nan
    return frame
