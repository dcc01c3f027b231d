# On each pull request, show in the job's summary how its committed results compare with the base branch's.
# This needs no data and trains nothing.
name: Compare results

on: pull_request

permissions:
  contents: read

jobs:
  diff:
    runs-on: ubuntu-latest
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v7
        with:
          fetch-depth: 0
      - uses: actions/setup-python@v7
        with:
          python-version: "{{ python }}"
          cache: pip
      - run: pip install -r requirements.txt
      - run: heldout diff "$BASE" "$BRANCH" --md >> "$GITHUB_STEP_SUMMARY"
{% raw %}
        env:
          BASE: ${{ github.event.pull_request.base.sha }}
          BRANCH: ${{ github.event.pull_request.head.sha }}
{% endraw %}
