"""PyCaret's `compare_models` with its defaults, on a CSV file whose label comes last."""

import sys

import pandas as pd
from pycaret.classification import compare_models, pull, setup

table = pd.read_csv(sys.argv[1])
setup(table, target=table.columns[-1], session_id=0, html=False, verbose=False)
compare_models(verbose=False)
print(pull())
assert len(pull()) > 10, "PyCaret skips a model that fails, which would make it look quick"
