"""Any scikit-learn estimator of the user's, named by its import path or given as an object."""
