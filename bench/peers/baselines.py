"""The scikit-learn side of bench/reproduce: three default classifiers on splits of a real table.

It reads the splits as JSON (see realtables.go). For each, it answers with every classifier's
score for each test row and class, row by row.
"""

import json
import sys
from typing import Any

import numpy as np
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.impute import SimpleImputer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from sklearn.svm import SVC


def as_number(cell: str) -> float | str:
    try:
        return np.nan if cell in ("", "?", "NA") else float(cell)
    except ValueError:
        return cell


def encode(train: list[list[str]], test: list[list[str]]) -> tuple[np.ndarray, np.ndarray]:
    """One-hot encode the text columns, fill the gaps in the others, and standardise, all by the training rows."""
    cells = np.array([[as_number(cell) for cell in row] for row in train + test], dtype=object)
    is_text = np.array([any(isinstance(cell, str) for cell in column) for column in cells.T])
    cells[:, is_text] = cells[:, is_text].astype(str)
    columns = make_column_transformer(
        (OneHotEncoder(handle_unknown="ignore", sparse_output=False), is_text),
        remainder=SimpleImputer(keep_empty_features=True),
    )
    x = make_pipeline(columns, StandardScaler()).fit(cells[: len(train)]).transform(cells)
    return x[: len(train)], x[len(train) :]


def score(split: dict[str, Any]) -> dict[str, list[float]]:
    train, test = encode(split["Train"]["Cells"], split["Test"]["Cells"])
    labels = split["Train"]["Labels"]
    margins = SVC().fit(train, labels).decision_function(test)
    scores = {
        "logistic": LogisticRegression(max_iter=1000).fit(train, labels).predict_proba(test),
        "svm": margins if margins.ndim == 2 else np.outer(margins, [-1, 1]),
        "forest": RandomForestClassifier(random_state=0).fit(train, labels).predict_proba(test),
    }
    return {name: values.ravel().tolist() for name, values in scores.items()}


if __name__ == "__main__":
    json.dump([score(split) for split in json.load(sys.stdin)], sys.stdout)
