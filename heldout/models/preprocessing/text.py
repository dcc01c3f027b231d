"""Turn a column of free text into numbers."""

from typing import TYPE_CHECKING, Any

import numpy as np

from heldout.core.stored import stored_as

if TYPE_CHECKING:
    import pandas as pd

_PROSE_WORDS = 15  # in the mean cell. Shorter cells are names of things, whose spellings vary.
_COMPONENTS = 30  # as in skrub's StringEncoder


@stored_as("text_transformer")
class TextTransformer:
    """TF-IDF of the words of prose, or of the character 3- and 4-grams of shorter text, and optionally its SVD.

    Only terms that occur in two training rows or more are kept.
    """

    vectoriser: Any = None  # None if no term occurs twice
    svd: Any = None

    def fit_transform(self, column: "pd.Series", reduce: bool, seed: int) -> Any:
        from sklearn.decomposition import TruncatedSVD
        from sklearn.feature_extraction.text import TfidfVectorizer

        cells = _strings(column)
        is_prose = np.mean([len(cell.split()) for cell in cells]) >= _PROSE_WORDS
        terms = {"analyzer": "word"} if is_prose else {"analyzer": "char_wb", "ngram_range": (3, 4)}
        vectoriser = TfidfVectorizer(min_df=2, sublinear_tf=True, strip_accents="unicode", dtype=np.float32, **terms)
        try:
            tfidf = vectoriser.fit_transform(cells)
        except ValueError:
            return self.transform(column)
        # An export would store each numpy integer as a file of its own.
        vectoriser.vocabulary_ = {term: int(position) for term, position in vectoriser.vocabulary_.items()}
        self.vectoriser = vectoriser
        if not reduce or min(tfidf.shape) <= _COMPONENTS:
            return tfidf
        self.svd = TruncatedSVD(_COMPONENTS, n_iter=2, random_state=seed)
        return self.svd.fit_transform(tfidf)

    def transform(self, column: "pd.Series") -> Any:
        if self.vectoriser is None:
            return np.zeros((len(column), 1))
        # Cells often repeat, above all when other columns are shuffled to measure their importance.
        positions, distinct = _strings(column).factorize()
        tfidf = self.vectoriser.transform(distinct)
        return (tfidf if self.svd is None else self.svd.transform(tfidf))[positions]


def _strings(column: "pd.Series") -> "pd.Series":
    return column.astype("string").fillna("")
