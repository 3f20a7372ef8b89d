import json

import catclust as cc
from catclust._saving import FORMAT_VERSION
from tests.saved import FOLDER, fit_models, predictions

folder = FOLDER / f"format{FORMAT_VERSION}"
folder.mkdir(exist_ok=True)
for name, model in fit_models().items():
    if not (folder / f"{name}.catclust").exists():
        cc.save(model, folder / f"{name}.catclust")
        (folder / f"{name}.json").write_text(json.dumps(predictions(model)))
