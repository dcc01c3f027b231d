"""Where a study keeps its files, relative to its root so that DVC's temporary copies work too."""

from pathlib import Path

PARAMS = Path("params.yaml")
LOCK = Path("dvc.lock")
INPUT = Path("data/input")
RAW = Path("data/raw/source")
RAW_EXTERNAL = Path("data/raw/external")
TABLE = Path("data/prepared/table.parquet")
CARD = Path("data/prepared/card.json")
ANNEX = Path("data/prepared/annex.parquet")
MARKED = Path("data/prepared/marked.parquet")
SPLITS = Path("data/prepared/splits.parquet")
TRAINED = Path("data/trained")
SUMMARY = Path("data/scored/summary.json")
METRICS = Path("metrics")
PLOTS = Path("plots")
TRIALS = PLOTS / "trials.csv"
LEADERBOARD = PLOTS / "leaderboard.csv"
COMPARISONS = PLOTS / "comparisons.csv"
CURVES = PLOTS / "curves"
FINGERPRINT = PLOTS / "fingerprint.json"
REPORT = PLOTS / "report.html"


def scores(classifier: str) -> Path:
    return TRAINED / f"{classifier}.parquet"


def learned(classifier: str) -> Path:
    return TRAINED / f"{classifier}.json"
