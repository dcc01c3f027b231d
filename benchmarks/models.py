"""Fit plus predict of the R study's naive Bayes and SVM beside their peers, each in a process of its own."""

import shutil
import statistics
import subprocess
import sys
import time
from pathlib import Path

import numpy as np

from benchmarks.measure import measure
from tests.studies import ROOT, make_table

# Model, peer, table, and the least share of rows on which the two must predict the same class.
CASES = [
    ("normal", "GaussianNB", {"rows": 100_000}, 0.999),
    ("normal", "GaussianNB", {"rows": 1_000_000}, 0.999),
    ("normal", "GaussianNB", {"rows": 100_000, "features": 100}, 0.999),
    ("normal", "GaussianNB", {"rows": 100_000, "features": 20, "classes": 20}, 0.999),
    ("normal", "R naivebayes", {"rows": 1_000_000}, 0.999),
    ("normal", "R naivebayes", {"rows": 1_000_000, "gaps": 0.2}, 0.999),
    ("kernel", "R naivebayes", {"rows": 1_000_000}, 0.99),
    ("kernel", "R klaR", {"rows": 20_000}, 0.999),
    ("svm", "SVC", {"rows": 20_000}, 0.999),
    ("svm", "SVC", {"rows": 500, "features": 5000}, 0.99),
    ("svm", "LinearSVC", {"rows": 1_000_000}, 0.99),
    ("svm", "LinearSVC", {"rows": 100_000, "features": 100}, 0.99),
]
TITLES = {
    "normal": "Normal naive Bayes",
    "kernel": "Kernel naive Bayes",
    "svm": "Linear SVM",
}


def against_peers(folder):
    yield ["Work", "heldout", "Peer", "Its time", "Ratio", "Peak MB of a process, ours / its", "Same class"]
    for model, peer, shape, least in CASES:
        X, y = make_table(**shape)
        extras = "".join(f", {shape[key]} {key}" for key in ("classes", "gaps") if key in shape)
        work = f"{TITLES[model]}, {len(X):,} x {X.shape[1]:,}{extras}"
        if peer.startswith("R ") and not has_r_package(peer[2:]):
            yield [work, "", peer, "skipped: no Rscript with this package on PATH", "", "", ""]
            continue
        X.tofile(folder / "X")
        y.astype(np.int32).tofile(folder / "y")
        (ours, our_cost, our_classes), (theirs, cost, classes) = (run_side(folder, model, s) for s in ("heldout", peer))
        same = (our_classes == classes).mean()
        if same < least:
            raise AssertionError(f"{work}: heldout and {peer} agree on only {same:.2%} of the rows")
        memory = f"{our_cost.megabytes:.0f} / {cost.megabytes:.0f}"
        yield [work, f"{ours:.3f} s", peer, f"{theirs:.3f} s", f"{theirs / ours:.1f}x", memory, f"{same:.2%}"]


def has_r_package(name):
    command = ["Rscript", "-e", f"library({name})"]
    return shutil.which("Rscript") and subprocess.run(command, capture_output=True).returncode == 0


def run_side(folder, model, side):
    program = (
        ["Rscript", "benchmarks/peers.R"] if side.startswith("R ") else [sys.executable, "-m", "benchmarks.models"]
    )
    cost = measure(ROOT, *program, folder, model, side.removeprefix("R "))
    return float(cost.output.split()[-1]), cost, np.fromfile(folder / "predicted", np.int32)


def contender(model, side, X, y):
    """A function that fits and predicts. What a peer needs prepared is prepared here, off the clock."""
    from sklearn.naive_bayes import GaussianNB
    from sklearn.svm import SVC, LinearSVC

    from heldout.estimators import LinearSVM, NaiveBayes

    if side == "heldout":
        estimator = LinearSVM() if model == "svm" else NaiveBayes(density=model)
    elif model == "svm":
        C = np.linalg.norm(X, axis=1).mean() ** -2
        X = X - X.mean(axis=0)
        estimator = SVC(kernel="linear", C=C) if side == "SVC" else LinearSVC(loss="hinge", C=C, intercept_scaling=100)
    else:
        estimator = GaussianNB()
    return lambda: estimator.fit(X, y).predict(X)


def main(folder, model, side):
    """Print the median of up to nine runs, or of as many as start within three seconds."""
    y = np.fromfile(folder / "y", np.int32)
    fit_and_predict = contender(model, side, np.fromfile(folder / "X").reshape(len(y), -1), y)
    times = []
    while len(times) < 9 and sum(times) < 3:
        start = time.perf_counter()
        predicted = fit_and_predict()
        times.append(time.perf_counter() - start)
    predicted.astype(np.int32).tofile(folder / "predicted")
    print(statistics.median(times))


if __name__ == "__main__":
    main(Path(sys.argv[1]), *sys.argv[2:])
