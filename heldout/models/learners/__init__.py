"""The built-in models that serve every task: `boosting`, `forest`, `neural_net` and `kernel_ridge`.

Each configures one of scikit-learn's estimators. Their base class, in `ensemble`, fits it on each inner fold and
calibrates the result. `sampling` limits the rows of a very large table.
"""
