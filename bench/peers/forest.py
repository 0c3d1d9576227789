"""The scikit-learn side of bench/tables: times the default random forest.

It reads a table as JSON (see main.go) and answers with its median times, in seconds.
"""

import json
import statistics
import sys
import timeit

import numpy as np
import sklearn
from sklearn.ensemble import RandomForestClassifier


def main() -> None:
    table = json.load(sys.stdin)
    x, labels = np.array(table["Rows"], dtype=np.float32), np.array(table["Labels"])
    forest = RandomForestClassifier(random_state=0)
    fit = statistics.median(timeit.repeat(lambda: forest.fit(x, labels), number=1, repeat=7))
    predict = statistics.median(timeit.repeat(lambda: forest.predict_proba(x[:1]), number=1, repeat=51))
    json.dump({"Version": sklearn.__version__, "Fit": fit, "Predict": predict}, sys.stdout)


if __name__ == "__main__":
    main()
