vars:  # empty defaults, so that `configure` can explain a change of task
  - {classifiers: {}, regressors: {}}

# `configure` writes a stamp for each other stage: the params, code and versions that its result depends on.
stages:
  configure:
    cmd: python -m stages.configure
    deps: [params.yaml, requirements.txt, src, stages, heldout]
    outs:
      - data/stamps: {cache: false, persist: true}

  download:
    cmd: python -m stages.download
    deps: [data/stamps/download.json, data/input]
    outs:  # persist keeps DVC's run cache from skipping the check that the table is this commit's
      - data/raw/source: {persist: true}
      - data/raw/external: {persist: true}

  prepare:
    cmd: python -m stages.prepare
    deps: [data/stamps/prepare.json, data/raw/source, data/raw/external]
    outs:
      - data/prepared/table.parquet
      - data/prepared/given.arrow
      - data/prepared/annex.parquet
      - data/prepared/card.json

  mark_missing:
    cmd: python -m stages.mark_missing
    deps: [data/stamps/mark_missing.json, data/prepared/table.parquet]
    outs: [data/prepared/marked.parquet]

  split:
    cmd: python -m stages.split
    deps: [data/stamps/split.json, data/prepared/table.parquet]
    outs: [data/prepared/splits.parquet]

  train:
    foreach: ${classifiers}
    do:
      cmd: python -m stages.train ${key}
      deps:
        - data/stamps/train/${key}.json
        - data/prepared/table.parquet
        - data/prepared/given.arrow
        - data/prepared/splits.parquet
      outs:
        - data/trained/${key}.parquet
        - data/trained/${key}.json

  score:
    cmd: python -m stages.score
    deps:
      - data/stamps/score.json
      - data/raw
      - data/prepared/table.parquet
      - data/prepared/annex.parquet
      - data/prepared/splits.parquet
      - data/trained
    metrics:  # persist leaves your own files in these folders alone
      - metrics: {cache: false, persist: true}
    outs:
      - data/scored/summary.json
      - plots/curves: {cache: false, persist: true}
      - plots/trials.csv: {cache: false, persist: true}
      - plots/fingerprint.json: {cache: false}
      - plots/leaderboard.csv: {cache: false}
      - plots/comparisons.csv: {cache: false}
      - plots/reference.csv: {cache: false}
      - plots/external.csv: {cache: false}
      - plots/subgroups.csv: {cache: false}
      - plots/thresholds.csv: {cache: false}
      - plots/importance.csv: {cache: false}

  report:
    cmd: python -m stages.report
    deps: [data/stamps/report.json, data/prepared, data/trained, data/scored/summary.json]
    outs:
      - plots/report.html
      - plots/figures: {cache: false, persist: true}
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
