"""Save one small model of each kind in the current format. A released format's are never remade."""

from pathlib import Path

import numpy as np
import pandas as pd

import cohortwise as cw
from cohortwise.classifiers import CLASSIFIERS
from cohortwise.generators import GENERATORS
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
sheet = sheet.assign(event=(position % 5 > 0) * 1, dose=position % 7)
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

followed = {"time": "age", "event": "event", "horizon": 60, "covariates": "sex,dose"}
risks = {}
for name in ("auto", "ridge"):
    model = cw.train(training, model=name, genes=6, **followed)
    cw.save(model.model, folder / f"risk-{name}.cohortwise")
    risks[name] = cw.predict(model, new).predictions["probability"]
pd.DataFrame(risks).to_csv(folder / "expected-risks.csv", index=False)

TINY = {"epochs": 2, "hidden": [3], "latent": 2, "blocks": 1, "width": 3, "components": 2}
TINY |= {"filters": [2], "generator_filters": [2], "critic_steps": 1}
drawn = {}
for name, kind in GENERATORS.items():
    generator = kind(**{key: value for key, value in TINY.items() if key in kind().get_params()})
    generator.fit(np.log2(training.expression.iloc[:, :4] + 1), training.samples["histology"])
    cw.save(generator, folder / f"generator-{name}.cohortwise")
    drawn[name] = generator.sample({"lobular": 2}, seed=1)[0].ravel()
pd.DataFrame(drawn).to_csv(folder / "expected-samples.csv", index=False)
