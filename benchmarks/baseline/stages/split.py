from pathlib import Path

import pandas as pd
import yaml
from sklearn.model_selection import StratifiedShuffleSplit

params = yaml.safe_load(Path("params.yaml").read_text())
p = params["split"]
df = pd.read_csv("data/marked.csv")
cv = StratifiedShuffleSplit(p["trials"], test_size=p["test_size"], random_state=p["seed"])
splits = cv.split(df, df[params["data"]["target"]])
pd.DataFrame({t: df.index.isin(test) for t, (_, test) in enumerate(splits)}).astype(int).to_csv(
    "data/splits.csv", index=False
)
