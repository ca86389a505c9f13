"""scikit-learn classifiers over TF-IDF of words and word pairs."""

from typing import Any

from simple import read_examples
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.svm import LinearSVC

MODELS = {"bayes": MultinomialNB, "logistic": LogisticRegression, "svm": LinearSVC}


def fit(train: str, model: str, options: dict[str, Any]) -> Pipeline:
    features = TfidfVectorizer(ngram_range=(1, 2), min_df=2, sublinear_tf=True)
    return make_pipeline(features, MODELS[model](**options)).fit(*read_examples(train))


def classify(text: str, state: Pipeline, **_: object) -> str:
    return str(state.predict([text])[0])
