from pathlib import Path

import pandas as pd
import yaml

params = yaml.safe_load(Path("params.yaml").read_text())
Path("data").mkdir(exist_ok=True)
pd.read_csv(params["data"]["source"]).to_csv("data/raw.csv", index=False)
