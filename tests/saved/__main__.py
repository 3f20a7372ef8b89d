"""Write the files that the current format version lacks. None is ever rewritten."""

import json
import warnings

import catclust as cc
from catclust._model.file.container import FORMAT_VERSION
from tests.saved import FOLDER, fit_models, predictions
from tests.saved.cases import CASES
from tests.saved.record import record

folder = FOLDER / f"format{FORMAT_VERSION}"
folder.mkdir(exist_ok=True)
warnings.simplefilter("ignore", cc.DataWarning)

for name, model in fit_models().items():
    if not (file := folder / f"{name}.catclust").exists():
        cc.save(model, file)
        file.with_suffix(".json").write_text(json.dumps(predictions(model)))

for name, case in CASES.items():
    if not (file := folder / f"{name}.catclust").exists():
        model = case.build()
        cc.save(model, file)
        text = json.dumps(record(model, case.table), separators=(",", ":"))
        file.with_suffix(".json").write_text(text)
