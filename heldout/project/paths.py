"""Where a study keeps its files, relative to its root so that DVC's temporary copies work too."""

from pathlib import Path

PARAMS = Path("params.yaml")
PIPELINE = Path("dvc.yaml")
LOCK = Path("dvc.lock")
PINS = Path("requirements.txt")
WHEELS = Path("wheels")
STAGES = Path("stages")
SRC = Path("src")  # the user's own code, and the data files that it reads
WORKFLOW = Path(".github/workflows/results.yml")
SCRATCH = Path(".dvc/tmp/heldout")
UNSWAPPED = SCRATCH / "unswapped"  # the git hook notes here the commit whose tables it could not replace
STAMPS = Path("data/stamps")
INPUT = Path("data/input")
RAW = Path("data/raw/source")
RAW_EXTERNAL = Path("data/raw/external")
TABLE = Path("data/prepared/table.parquet")
CARD = Path("data/prepared/card.json")
GIVEN = Path("data/prepared/given.arrow")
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
PLOT_TEMPLATE = PLOTS / "template.json"
FIGURES = PLOTS / "figures"
REPORT = PLOTS / "report.html"

# The installed library, wherever that is.
LIBRARY = Path(__file__).parents[1]
TEMPLATES = LIBRARY / "templates"


def stamp(stage: str) -> Path:
    """The record of what a stage, such as `split` or `train@forest`, depends on."""
    return STAMPS / f"{stage.replace('@', '/')}.json"


def pointer(table: Path) -> Path:
    """The file that `dvc add` writes for git."""
    return table.with_name(table.name + ".dvc")


def scores(model: str) -> Path:
    """A model's predictions for the test rows of every trial."""
    return TRAINED / f"{model}.parquet"


def learned(model: str) -> Path:
    """What else a model's trials showed, such as its tuned settings."""
    return TRAINED / f"{model}.json"
