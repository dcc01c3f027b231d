# Every module that a stage imports from this project is among its deps; a test checks that.
# Deps name folders where they can, because each entry of dvc.lock slows every stage.
stages:
  download:
    cmd: python -m stages.download
    deps:
      - data/input
      - stages/download.py
      - heldout
    params:
      - datasets.${dataset}.source
    outs:
      - data/raw/source
      - data/raw/external

  prepare:
    cmd: python -m stages.prepare
    deps:
      - data/raw/source
      - stages/prepare.py
      - heldout
    params:
      - dataset
      - datasets.${dataset}
    outs:
      - data/prepared/table.parquet
      - data/prepared/card.json

  mark_missing:
    cmd: python -m stages.mark_missing
    deps:
      - data/prepared/table.parquet
      - stages/mark_missing.py
      - heldout
    params:
      - datasets.${dataset}.zero_is_missing
    outs:
      - data/prepared/marked.parquet

  split:
    cmd: python -m stages.split
    deps:
      - data/prepared/table.parquet
      - stages/split.py
      - heldout
    params:
      - split
    outs:
      - data/prepared/splits.parquet

  train:
    foreach: ${classifiers}
    do:
      cmd: python -m stages.train ${key}
      deps:
        - data/prepared
        - stages/train.py
        - heldout
      params:
        - classifiers.${key}
        - split.seed
      outs:
        - data/trained/${key}.parquet
        - data/trained/${key}.json

  score:
    cmd: python -m stages.score
    deps:
      - data/prepared
      - data/trained
      - stages/score.py
      - heldout
    params:
      - classifiers
      - score
    metrics:
      - metrics: {cache: false}
    outs:
      - data/scored/summary.json
      - plots/fingerprint.json: {cache: false}
      - plots/leaderboard.csv: {cache: false}
      - plots/trials.csv: {cache: false}
      - plots/comparisons.csv: {cache: false}
      - plots/curves: {cache: false}

  report:
    cmd: python -m stages.report
    deps:
      - data/prepared
      - data/trained
      - data/scored/summary.json
      - stages/report.py
      - heldout
    params:
      - datasets.${dataset}
      - split
      - classifiers
      - score
    outs:
      - plots/report.html
      - plots/leaderboard.png: {cache: false}
      - plots/trials.png: {cache: false}
      - plots/roc.png: {cache: false}
      - plots/precision_recall.png: {cache: false}
      - plots/calibration.png: {cache: false}
      - plots/decision.png: {cache: false}

plots:
  - plots/curves/roc.csv:
      template: plots/template.json
      title: ROC curve
      x: false_positive_rate
      y: true_positive_rate
  - plots/curves/precision_recall.csv:
      template: plots/template.json
      title: Precision and recall
      x: recall
      y: precision
  - plots/curves/calibration.csv:
      template: plots/template.json
      title: Calibration
      x: predicted_probability
      y: observed_rate
  - plots/curves/decision.csv:
      template: plots/template.json
      title: Decision curve
      x: threshold
      y: net_benefit
