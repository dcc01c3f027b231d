"""The built-in models that serve every task: scikit-learn's estimators, fitted on inner folds by `ensemble`."""
