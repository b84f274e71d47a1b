"""Save one small model of each kind in the current format. A released format's are never remade."""

from pathlib import Path

import numpy as np
import pandas as pd

import cohortwise as cw
from cohortwise.classifiers import CLASSIFIERS
from cohortwise.model.storage import FORMAT_VERSION

SMALL = {"forest": {"n_estimators": 3}, "xgboost": {"n_estimators": 3}, "mlp": {"widths": [4]}}
SMALL["two-stage-forest"] = {"n_estimators": 3, "screening_trees": 3, "top_genes": 4}
SMALL["cnn"] = {"filters": [2], "epochs": 20}
SMALL["tgand"] = SMALL["cnn"] | {"generator_filters": [2], "critic_steps": 1}
PREPARATIONS = [
    {"covariates": "age,sex"},
    {"normalise": "cpm", "standardise": "minmax"},
    {"normalise": "upper-quartile"},
    {"normalise": "median-of-ratios"},
    {"normalise": "ranks", "standardise": "none"},
]

folder = Path(__file__).parent / f"format-{FORMAT_VERSION}"
folder.mkdir(exist_ok=True)
example = cw.example("breast-mirna")
position = np.arange(len(example.samples))
# Made-up clinical values, so that their coding is in a file too
sheet = example.samples.assign(age=40 + position % 37, sex=np.where(position % 3, "f", "m"))
cohort = cw.Cohort(example.expression, sheet, example.scale)
training, new = cohort.subset(position % 16 == 0), cohort.subset(position % 250 == 1)
new.expression.T.astype(int).rename_axis("gene").to_csv(folder / "counts.csv")
new.samples.to_csv(folder / "samples.csv")
expected = {}
for number, name in enumerate(CLASSIFIERS):
    options = PREPARATIONS[number % len(PREPARATIONS)]
    model = cw.train(training, "histology", classifier=name, genes=6, parameters=SMALL, **options)
    cw.save(model.model, folder / f"{name}.cohortwise")
    expected[name] = cw.predict(model, new).predictions["p_lobular"]
pd.DataFrame(expected).to_csv(folder / "expected.csv", index=False)
