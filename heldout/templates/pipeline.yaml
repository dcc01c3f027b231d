vars:  # empty defaults, so that `configure` can explain a change of task
  - {classifiers: {}, regressors: {}}

# `configure` writes a stamp for each other stage: the params, code and versions that its result depends on.
stages:
  configure:
    cmd: python -m stages.configure
    deps: [params.yaml, requirements.txt, src, stages]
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
    foreach: {{ "${" ~ task.models_key ~ "}" }}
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
{% if curves %}
      - plots/curves: {cache: false, persist: true}
{% endif %}
      - plots/trials.csv: {cache: false, persist: true}
      - plots/fingerprint.json: {cache: false}
{% for name in tables if name != "trials" %}
      - plots/{{ name }}.csv: {cache: false}
{% endfor %}

  report:
    cmd: python -m stages.report
    deps: [data/stamps/report.json, data/prepared, data/trained, data/scored/summary.json]
    outs:
      - plots/report.html
      - plots/figures: {cache: false, persist: true}
{% for name in pictures %}
      - plots/{{ name }}.png: {cache: false}
{% endfor %}
{% if curves %}

plots:
{% endif %}
{% for name, (title, x, y) in curves.items() %}
  - plots/curves/{{ name }}.csv:
      template: plots/template.json
      title: {{ title }}
      x: {{ x }}
      y: {{ y }}
{% endfor %}
