from pathlib import Path

import numpy as np
import pandas as pd
import yaml

cols = yaml.safe_load(Path("params.yaml").read_text())["missing"]["columns"]
df = pd.read_csv("data/raw.csv")
df[cols] = df[cols].replace(0, np.nan)
df.to_csv("data/marked.csv", index=False)
