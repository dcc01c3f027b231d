"""From a study's entry to a fitted model. Start with `fitter`.

learners/ holds the built-in settings of scikit-learn's estimators, scikit/ runs any estimator of the user's, and
naive_bayes/ and svm/ are the R study's models, which no library reproduces.
"""
