"""Sentiment and topics read from English text. The libraries are imported on use."""

import warnings

import numpy as np
import pandas as pd

OTHER = "other"
MOST_FITTED = 5000
_WORD = r"\b[^\W\d_]{2,30}\b"  # letters only, so that prices and ids name no topic
_LONGEST_TEXT = 1000  # VADER's time grows with the square of a text's length


def sentiments_of(texts: pd.Series) -> pd.Series:
    """VADER's compound score, from -1 to 1. Text in which it knows no word scores 0."""
    from vaderSentiment.vaderSentiment import SentimentIntensityAnalyzer

    score = SentimentIntensityAnalyzer().polarity_scores
    return texts.map({text: score(text[:_LONGEST_TEXT])["compound"] for text in texts.unique()})


def topics_of(texts: pd.Series, most: int, seed: int) -> pd.Series:
    """Each text's strongest NMF component of TF-IDF weights, named by its leading words."""
    from sklearn.decomposition import NMF
    from sklearn.exceptions import ConvergenceWarning
    from sklearn.feature_extraction.text import TfidfVectorizer
    from threadpoolctl import threadpool_limits

    sample = texts.sample(min(len(texts), MOST_FITTED), random_state=seed)
    words = TfidfVectorizer(stop_words="english", token_pattern=_WORD, max_features=2000)
    if not any(map(words.build_analyzer(), sample)):
        return pd.Series(OTHER, texts.index)
    weights = words.fit_transform(sample)
    distinct = texts.unique()
    count = min(most, weights.shape[1], sample.nunique())
    model = NMF(count, init="nndsvda", random_state=seed, max_iter=300)
    # One thread, since the order of a sum's terms would otherwise depend on the machine.
    with threadpool_limits(1), warnings.catch_warnings(), np.errstate(all="ignore"):
        # Only the strongest component is used, and that settles long before the weights do.
        warnings.simplefilter("ignore", ConvergenceWarning)
        strengths = model.fit(weights).transform(words.transform(distinct))
    strengths *= np.linalg.norm(model.components_, axis=1)
    vocabulary = words.get_feature_names_out()
    names = np.array([_name(component, vocabulary) for component in model.components_])
    found = np.where(strengths.max(axis=1) > 0, names[strengths.argmax(axis=1)], OTHER)
    return texts.map(dict(zip(distinct, found.tolist(), strict=True)))


def _name(component: np.ndarray, vocabulary: np.ndarray) -> str:
    leading = np.argsort(-component.round(6), kind="stable")[:3]
    return ", ".join(vocabulary[leading[component[leading] > 0.1 * component.max()]]) or OTHER
