import json
from pathlib import Path

import matplotlib.pyplot as plt
import pandas as pd
import yaml

acc = {}
for name in yaml.safe_load(Path("params.yaml").read_text())["classifiers"]:
    df = pd.read_csv(f"data/predictions/{name}.csv")
    acc[name] = (df.actual == df.predicted).groupby(df.trial).mean()
for d in ("metrics", "plots"):
    Path(d).mkdir(exist_ok=True)
scores = {n: {"accuracy": round(a.mean(), 4), "sd": round(a.std(), 4)} for n, a in acc.items()}
Path("metrics/scores.json").write_text(json.dumps(scores, indent=2) + "\n")
plt.switch_backend("Agg")
fig, ax = plt.subplots()
ax.boxplot(list(acc.values()), tick_labels=list(acc))
ax.set_ylabel("test accuracy")
fig.savefig("plots/accuracy.png", dpi=120)
