# Every module that a stage imports from this project is among its deps; a test checks that.
stages:
  download:
    cmd: python -m stages.download
    deps:
      - data/input
      - stages/__init__.py
      - stages/download.py
      - heldout/__init__.py
      - heldout/base
      - heldout/params.py
      - heldout/tables/__init__.py
      - heldout/tables/builtin.py
      - heldout/tables/download.py
      - heldout/tables/sources.py
    params:
      - datasets.${dataset}.source
    outs:
      - data/raw/source

  prepare:
    cmd: python -m stages.prepare
    deps:
      - data/raw/source
      - stages/__init__.py
      - stages/prepare.py
      - heldout/__init__.py
      - heldout/base
      - heldout/params.py
      - heldout/scoring/__init__.py
      - heldout/scoring/checks.py
      - heldout/tables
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
      - stages/__init__.py
      - stages/mark_missing.py
      - heldout/__init__.py
      - heldout/base
      - heldout/params.py
      - heldout/tables
    params:
      - datasets.${dataset}.zero_is_missing
    outs:
      - data/marked/table.parquet

  split:
    cmd: python -m stages.split
    deps:
      - data/prepared/table.parquet
      - stages/__init__.py
      - stages/split.py
      - heldout/__init__.py
      - heldout/base
      - heldout/params.py
      - heldout/tables/__init__.py
      - heldout/tables/table.py
      - heldout/trials/__init__.py
      - heldout/trials/splits.py
    params:
      - split
    outs:
      - data/splits/test_rows.parquet

  train:
    foreach: ${classifiers}
    do:
      cmd: python -m stages.train ${key}
      deps:
        - data/prepared/table.parquet
        - data/marked/table.parquet
        - data/splits/test_rows.parquet
        - stages/__init__.py
        - stages/train.py
        - heldout/__init__.py
        - heldout/base
        - heldout/params.py
        - heldout/models
        - heldout/scoring/__init__.py
        - heldout/scoring/metrics.py
        - heldout/tables/__init__.py
        - heldout/tables/table.py
        - heldout/trials
      params:
        - classifiers.${key}
        - split.seed
      outs:
        - data/trained/${key}.parquet
        - data/trained/${key}.json

  score:
    cmd: python -m stages.score
    deps:
      - data/prepared/table.parquet
      - data/prepared/card.json
      - data/splits/test_rows.parquet
      - data/trained
      - stages/__init__.py
      - stages/score.py
      - heldout/__init__.py
      - heldout/base
      - heldout/params.py
      - heldout/scoring
      - heldout/tables/__init__.py
      - heldout/tables/table.py
      - heldout/trials
    params:
      - classifiers
      - score
    metrics:
      - metrics: {cache: false}
    outs:
      - data/scored/summary.json
      - plots/fingerprint.json: {cache: false}
      - plots/trials.csv: {cache: false}
      - plots/comparisons.csv: {cache: false}
      - plots/roc.csv: {cache: false}
      - plots/precision_recall.csv: {cache: false}
      - plots/calibration.csv: {cache: false}
      - plots/decision.csv: {cache: false}

  report:
    cmd: python -m stages.report
    deps:
      - data/prepared/table.parquet
      - data/prepared/card.json
      - data/marked/table.parquet
      - data/trained
      - data/scored/summary.json
      - stages/__init__.py
      - stages/report.py
      - heldout/__init__.py
      - heldout/base
      - heldout/params.py
      - heldout/models
      - heldout/report
      - heldout/scoring
      - heldout/tables
      - heldout/trials
    params:
      - dataset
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
  - plots/roc.csv:
      template: plots/template.json
      title: ROC curve
      x: false_positive_rate
      y: true_positive_rate
  - plots/precision_recall.csv:
      template: plots/template.json
      title: Precision and recall
      x: recall
      y: precision
  - plots/calibration.csv:
      template: plots/template.json
      title: Calibration
      x: predicted_probability
      y: observed_rate
  - plots/decision.csv:
      template: plots/template.json
      title: Decision curve
      x: threshold
      y: net_benefit
