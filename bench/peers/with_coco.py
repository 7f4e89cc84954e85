"""pycocotools' or hotcoco's side of the scoring row. The reference writes the labels and the detections."""

import json
from importlib.metadata import version
from time import perf_counter

from side import FOLDER, JOB, serve  # isort: skip
from fixtures.metrics import add_masks, generate

if JOB["side"] == "hotcoco":
    from hotcoco import COCO, COCOeval
else:
    from pycocotools.coco import COCO
    from pycocotools.cocoeval import COCOeval


def score(images, classes, detections, masks=False):
    files = [str(FOLDER / name) for name in ("instances_val.json", "results.json")]
    if JOB["isReference"]:
        contents = generate(images, classes, detections)
        if masks:
            add_masks(*contents)
        for name, content in zip(files, contents):
            with open(name, "w") as file:
                file.write(json.dumps(content))

    def run():
        start = perf_counter()
        labels = COCO(files[0])
        evaluation = COCOeval(labels, labels.loadRes(files[1]), "segm" if masks else "bbox")
        loaded = perf_counter()
        evaluation.evaluate()
        evaluation.accumulate()
        evaluation.summarize()
        end = perf_counter()
        return list(evaluation.stats), {"milliseconds": 1000 * (end - loaded), "fromFiles": 1000 * (end - start)}

    # pycocotools takes over a minute, so its one run gives both its figures and its time.
    figures, times = run()
    return {"figures": figures}, lambda: times if JOB["isReference"] else run()[1]


serve({"score": score}, version=f"{JOB['side']} {version(JOB['side'])}")
