"""Ultralytics' side of ultralytics.mjs, which uses the package as a black box.

  python ultralytics_reference.py run NAME FILES COCO OUT   writes NAME's weights, outputs, losses and detections to OUT
  python ultralytics_reference.py score COCO RESULTS…       prints pycocotools' box and mask AP of each
"""

import json
import shutil
import sys
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path

import numpy as np
from pycocotools import mask as rle
from pycocotools.coco import COCO
from pycocotools.cocoeval import COCOeval

sys.path.append(str(Path(__file__).resolve().parents[1] / "parity"))
SIDE, CAPACITY = 320, 32


def quietly(work, *given):
    with redirect_stdout(StringIO()):
        return work(*given)


def average_precision(truth, results, kind):
    # Given both, pycocotools would take a mask's area from its box.
    evaluation = COCOeval(truth, truth.loadRes([{k: v for k, v in one.items() if kind == "bbox" or k != "bbox"} for one in results]), kind)
    evaluation.evaluate()
    evaluation.accumulate()
    evaluation.summarize()
    return evaluation.stats[0]


def score(truth, path):
    results = json.loads(Path(path).read_text())
    kinds = ["bbox", "segm"] if "segmentation" in results[0] else ["bbox"]
    return {kind: quietly(average_precision, truth, results, kind) for kind in kinds}


def batch_of(truth, coco):
    """Four photos, stretched to one size, with their objects as Ultralytics' loss takes them and as det's does."""
    categories, images, rows, masks = sorted(truth.cats), [], [], []
    boxes, labels = torch.zeros(4, CAPACITY, 4), torch.full((4, CAPACITY), -1.0)
    for at, key in enumerate([key for key in sorted(truth.imgs) if 4 <= len(truth.imgToAnns[key]) <= CAPACITY][:4]):
        image = Image.open(coco / "val2017" / truth.imgs[key]["file_name"]).convert("RGB")
        images.append(torch.tensor(np.array(image.resize((SIDE, SIDE)))) / 255)
        for place, one in enumerate(one for one in truth.imgToAnns[key] if not one["iscrowd"]):
            x, y, w, h = np.array(one["bbox"]) / (image.size * 2)
            labels[at, place] = categories.index(one["category_id"])
            boxes[at, place] = torch.tensor([x, y, x + w, y + h]) * SIDE
            rows.append([at, labels[at, place], x + w / 2, y + h / 2, w, h])
            masks.append(torch.tensor(np.array(Image.fromarray(truth.annToMask(one)).resize((SIDE, SIDE), Image.NEAREST))))
    rows, pixels, masks = torch.tensor(rows).float(), torch.stack(images), torch.stack(masks).float()
    batch = {"img": pixels.permute(0, 3, 1, 2), "batch_idx": rows[:, 0], "cls": rows[:, 1:2], "bboxes": rows[:, 2:], "masks": masks}
    return batch | {"sem_masks": torch.zeros(4, SIDE, SIDE)}, {"pixels": pixels, "boxes": boxes, "labels": labels, "masks": masks}


def write_weights(name, files, out, batch):
    """A published file, or one that Ultralytics makes here."""
    path = out / f"{name}.pt"
    if name == "fine-tuned":
        options = {"epochs": 1, "imgsz": SIDE, "fraction": 0.3, "project": out / "runs", "exist_ok": True}
        model = YOLO(files / "yolo26n.pt")
        model.train(data=out / "data/data.yaml", **SHORT_RUN, **options)
        return shutil.copyfile(out / "runs/train/weights/last.pt", path)
    if not name.endswith("-seeded"):
        return shutil.copyfile(files / f"{name}.pt", path)
    torch.manual_seed(0)
    model = YOLO(name.replace("-seeded", ".yaml")).model.train()
    for norm in (module for module in model.modules() if isinstance(module, torch.nn.BatchNorm2d)):
        norm.weight.uniform_(0.3, 0.8)
        norm.bias.normal_(0, 0.3)
        norm.momentum = 1
    # With a batch's statistics, every layer's values keep their spread.
    model(batch["img"])
    torch.save({"model": model.half(), "train_args": {"imgsz": SIDE}}, path)
    return path


def outputs_and_losses(path, files, batch):
    model = YOLO(path).model.float().eval()
    found = model(batch["img"])[1]
    heads = {"head": found["one2many"], "oneToOneHead": found["one2one"]} if "one2one" in found else {"head": found}
    fields = {"box": "boxes", "classes": "scores", "coefficients": "mask_coefficient"}
    outputs = {f"{head}.{own}": values[key].transpose(1, 2) for head, values in heads.items() for own, key in fields.items() if key in values}
    if "proto" in heads["head"]:
        outputs["prototypes"] = heads["head"]["proto"].permute(0, 2, 3, 1)
    model.args = get_cfg(overrides={"overlap_mask": False})
    total, reported = model.train().loss(batch)
    losses = torch.stack([total / len(batch["img"]), torch.stack(list(reported.values()))])
    if "prototypes" in outputs and "one2one" in found:
        # bench/accuracy.md says why the model without masks gives all but the masks' loss.
        judge = YOLO(files / "yolo26n.pt").model.float()
        judge.args = model.args
        total, reported = judge.loss(batch, model(batch["img"]))
        losses[:, [0, 2, 3]] = torch.stack([total / len(batch["img"]), torch.stack(list(reported.values()))])
    return outputs | {"losses.total": losses[0].clone(), "losses.reported": losses[1].clone()}


def detect(path, truth, coco, **options):
    model, categories, results = YOLO(path), sorted(truth.cats), []
    for key, image in truth.imgs.items():
        [found] = model.predict(coco / "val2017" / image["file_name"], conf=0.001, max_det=100, retina_masks=True, **options)
        for at, (x1, y1, x2, y2, confidence, label) in enumerate(found.boxes.data.tolist()):
            one = {"image_id": key, "category_id": categories[int(label)], "bbox": [x1, y1, x2 - x1, y2 - y1], "score": confidence}
            if found.masks:
                mask = rle.encode(np.asfortranarray(found.masks.data[at].numpy(), np.uint8))
                one["segmentation"] = mask | {"counts": mask["counts"].decode()}
            results.append(one)
    return json.dumps(results)


if sys.argv[1] == "score":
    truth = quietly(COCO, Path(sys.argv[2], "annotations/instances_val2017.json"))
    print(json.dumps([score(truth, path) for path in sys.argv[3:]]))
else:
    import torch
    from offline_ultralytics import SHORT_RUN, YOLO, get_cfg
    from PIL import Image
    from safetensors.torch import save_file

    name, (files, coco, out) = sys.argv[2], (Path(path).resolve() for path in sys.argv[3:])
    truth = COCO(coco / "annotations/instances_val2017.json")
    batch, inputs = batch_of(truth, coco)
    with torch.set_grad_enabled(name == "fine-tuned"):
        path = write_weights(name, files, out, batch)
    with torch.no_grad():
        tensors = inputs | outputs_and_losses(path, files, batch)
    if not name.endswith("-seeded"):
        (out / f"{name}.json").write_text(detect(path, truth, coco))
    if name == "yolo26n":
        (out / f"{name}-nms-free.json").write_text(detect(path, truth, coco, nms=False))
    save_file({key: values.contiguous() for key, values in tensors.items()}, out / f"{name}.safetensors")
