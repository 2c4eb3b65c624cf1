"""Adapter for the decision trees of scikit-learn 1.3 and later."""

import gc
import json
import sys
from typing import Any

try:
    import numpy as np
    import sklearn
    from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor
except ImportError as error:
    print(f"{error}. Install it with: pip install scikit-learn", file=sys.stderr)
    sys.exit(2)

CRITERIA = {"gini": "gini", "entropy": "entropy"}
CRITERIA |= {"least_squares": "squared_error", "least_absolute_deviation": "absolute_error"}
FEATURES = [*CRITERIA, "missing", "weights", "min_split", "min_leaf", "max_depth", "priors"]
FEATURES += ["alpha", "nodes", "probabilities", "importance", "sequence"]
CONVENTIONS = {"precision": "float32", "missing": "learned_side"}
CONVENTIONS |= {"pruning_risk": "impurity", "probabilities": "posterior"}


def answer(request: dict) -> dict:
    if request["op"] == "describe":
        about = {"protocol": 1, "name": "scikit-learn", "version": sklearn.__version__}
        return about | {"features": FEATURES, "conventions": CONVENTIONS}
    settings, classes = request["settings"], request.get("classes")
    y, weights, want = request["y"], request.get("weights"), request.get("want") or FEATURES
    x, queries = np.array(request["x"], float), np.array(request["queries"], float)  # null: NaN
    model = (DecisionTreeClassifier if classes else DecisionTreeRegressor)(
        criterion=CRITERIA[settings["criterion"]],
        min_samples_split=max(settings["min_split"], 2),
        min_samples_leaf=settings["min_leaf"],
        max_depth=settings.get("max_depth"),
        ccp_alpha=settings.get("alpha") or 0.0,
        random_state=0,  # It breaks ties between predictors at random.
    )
    if settings.get("priors"):
        totals = np.bincount(y, weights)
        model.class_weight = dict(enumerate(settings["priors"] / (totals / totals.sum())))
    try:
        reply = {"predictions": model.fit(x, y, weights).predict(queries).tolist()}
    except ValueError as error:
        if "does not accept missing values" not in str(error):
            raise
        return {"unsupported": "this version takes no missing values with this criterion"}
    if "nodes" in want:
        reply["nodes"] = [node(model.tree_, at, classes) for at in range(model.tree_.node_count)]
    if "probabilities" in want and classes:
        reply["probabilities"] = model.predict_proba(queries).tolist()
    if "importance" in want:
        reply["importance"] = model.feature_importances_.tolist()
    if "sequence" in want:
        path = model.cost_complexity_pruning_path(x, y, weights)
        steps = zip(path.ccp_alphas, path.impurities, strict=True)
        reply["sequence"] = [{"alpha": alpha, "risk": risk} for alpha, risk in steps]
    return reply


def node(tree: Any, at: int, classes: list | None) -> dict:
    value, threshold = tree.value[at, 0], tree.threshold[at]
    shown = {"cases": int(tree.n_node_samples[at]), "impurity": tree.impurity[at]}
    if tree.children_left[at] < 0:
        return shown | {"prediction": int(value.argmax()) if classes else value[0]}
    threshold = None if threshold == np.inf else threshold  # Present against missing.
    return shown | {
        "split": {"predictor": int(tree.feature[at]), "threshold": threshold},
        "left": int(tree.children_left[at]),
        "right": int(tree.children_right[at]),
        "default": "left" if tree.missing_go_to_left[at] else "right",
    }


if __name__ == "__main__":
    sklearn.set_config(skip_parameter_validation=True)  # It takes a tenth of a small fit.
    gc.freeze()  # The collector then leaves the libraries' own objects alone, also at exit.
    for request in map(json.loads, sys.stdin.buffer):
        try:
            line = json.dumps({"id": request.get("id")} | answer(request), allow_nan=False)
        except Exception as error:
            line = json.dumps({"id": request.get("id"), "error": repr(error)})
        print(line, flush=True)
