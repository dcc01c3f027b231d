"""Where a study keeps its files, relative to its root so that DVC's temporary copies work too."""

from pathlib import Path

PARAMS = Path("params.yaml")
PIPELINE = Path("dvc.yaml")
LOCK = Path("dvc.lock")
PINS = Path("requirements.txt")
WHEELS = Path("wheels")
STAGES = Path("stages")
SCRATCH = Path(".dvc/tmp/heldout")
UNSWAPPED = SCRATCH / "unswapped"  # from the hook: the commit whose tables a checkout left in place
STAMPS = Path("data/stamps")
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
CURVES = PLOTS / "curves"
FINGERPRINT = PLOTS / "fingerprint.json"
FIGURES = PLOTS / "figures"
REPORT = PLOTS / "report.html"

# The installed library, wherever that is.
LIBRARY = Path(__file__).parents[1]
TEMPLATES = LIBRARY / "templates"


def stamp(stage: str) -> Path:
    return STAMPS / f"{stage.replace('@', '/')}.json"


def pointer(table: Path) -> Path:
    """The file that `dvc add` writes for git."""
    return table.with_name(table.name + ".dvc")


def scores(classifier: str) -> Path:
    return TRAINED / f"{classifier}.parquet"


def learned(classifier: str) -> Path:
    return TRAINED / f"{classifier}.json"
