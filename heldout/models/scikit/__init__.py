"""Any scikit-learn estimator of the user's, named by its import path or given as an object.

adapter        wraps the estimator as a `Model`; start here
building       makes it from an import path and settings
frames         prepares the DataFrame that it gets
libraries      seeds, threads, categories and row weights in scikit-learn, LightGBM, XGBoost and CatBoost
wrapper_folds  makes a `cv` within it respect groups and time
"""
