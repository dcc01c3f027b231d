"""Small studies, and the text that their reports show."""

import base64
import html
import re
import xml.etree.ElementTree as ET

import numpy as np
import pandas as pd
from scipy.special import expit

import heldout

BAYES = {"model": "naive_bayes"}


def risks(rows, seed=0, centre=-0.7):
    """A table with a label, the log odds that it was drawn from, and a column of noise."""
    rng = np.random.default_rng(seed)
    log_odds, noise = rng.normal(centre, 1.5, rows), rng.normal(size=rows)
    label = (rng.random(rows) < expit(log_odds)).astype(int)
    return pd.DataFrame({"log_odds": log_odds, "noise": noise, "label": label})


def with_predictions(frame, blurs):
    """The label, and for each name a probability whose log odds are off by so much noise."""
    return frame[["label"]].assign(**{name: expit(frame.log_odds + blur * frame.noise) for name, blur in blurs.items()})


def judged(frame, **options):
    """A study of the predictions in the frame's other columns. Nothing is fitted, so a test sets every gap."""
    entries = {name: {"column": name} for name in frame if name != "label"}
    return heldout.compare(frame, "label", classifiers=entries, **options)


def prices(rows, scale=1.0):
    """A numeric label of `scale` times (50 + 3 size - 2 age + 4 in the south), with noise."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"size": rng.normal(10, 2, rows), "age": rng.normal(5, 1, rows)})
    frame["region"] = np.resize(["north", "south"], rows)
    noise = rng.normal(0, 2, rows)
    return frame.assign(label=scale * (50 + 3 * frame["size"] - 2 * frame.age + 4 * (frame.region == "south") + noise))


def page_of(study, folder):
    study.report(folder / "report.html")
    return (folder / "report.html").read_text(encoding="utf-8")


def svgs_in(page):
    return [base64.b64decode(encoded) for encoded in re.findall(r'src="data:image/svg\+xml;base64,([^"]*)"', page)]


def svg_texts(svg):
    return [element.text for element in ET.fromstring(svg).iter("{http://www.w3.org/2000/svg}text")]


def text_of(page):
    """All that a reader sees, in the figures too."""
    body = re.sub(r"(?s)<style>.*?</style>|<[^>]*>", " ", page)
    return " ".join([*html.unescape(body).split(), *(text for svg in svgs_in(page) for text in svg_texts(svg))])


def section_of(page, title):
    """The HTML from a section's heading to the next."""
    return re.search(f"(?s)<h2>{re.escape(title)}.*?(?=<h2>|</body>)", page)[0]


def methods_of(study, folder):
    return text_of(section_of(page_of(study, folder), "Methods"))
