"""Detection with the transformers library's DETR, RT-DETRv2 and D-FINE."""

from dataclasses import replace
from types import SimpleNamespace

import families
import set_detectors
import torch
import transformers
from inference import export, shared_photo
from side import FOLDER, JOB, wall_time
from torchvision.transforms.functional import normalize
from tuning import autocast, tune


def published_detr():
    revision = "1d5f47bd3bdd2c4bbfa585418ffe6da5028b4c0b"
    return transformers.DetrForObjectDetection.from_pretrained("facebook/detr-resnet-50", revision=revision)


def seeded_rt_detr():
    """The architecture of PekingU/rtdetr_v2_r18vd. Its work does not depend on its weights."""
    widths = [64, 128, 256, 512]
    backbone = transformers.RTDetrResNetConfig(
        hidden_sizes=widths, depths=[2, 2, 2, 2], layer_type="basic", out_indices=[2, 3, 4]
    )
    config = transformers.RTDetrV2Config(
        backbone_config=backbone, encoder_in_channels=widths[1:], hidden_expansion=0.5, decoder_layers=3, num_labels=80
    )
    family = replace(set_detectors.FAMILIES["rt-detr"], build=lambda: transformers.RTDetrV2ForObjectDetection(config))
    return set_detectors.seeded_model(family, 0)[0]


def seeded_d_fine():
    """The architecture of ustc-community/dfine-nano-coco."""
    family = set_detectors.FAMILIES["d-fine-n"]
    return set_detectors.seeded_model(replace(family, build=lambda: family.build(num_queries=300, num_labels=80)), 0)[0]


MODELS = {
    "detr-resnet50": (published_detr, transformers.DetrImageProcessor),
    "rt-detr-v2-resnet18": (seeded_rt_detr, transformers.RTDetrImageProcessor),
    "d-fine-n": (seeded_d_fine, transformers.RTDetrImageProcessor),
}


class Guesses(torch.nn.Module):
    """Each query's logits and box."""

    def __init__(self, model):
        super().__init__()
        self.model = model

    def forward(self, image):
        found = self.model(pixel_values=image)
        return found.logits, found.pred_boxes


def detect(model, size, detect):
    torch.set_grad_enabled(False)
    transformers.logging.disable_progress_bar()
    transformers.logging.set_verbosity_error()
    build, processor_class = MODELS[model]
    network, processor, pixels = Guesses(build()).eval(), processor_class(), shared_photo(size)

    def to_input():
        image = families.to_input(pixels)[None]
        return normalize(image, processor.image_mean, processor.image_std) if processor.do_normalize else image

    if JOB["isReference"]:
        network.model.save_pretrained(FOLDER)
        (FOLDER / "model.safetensors").rename(FOLDER / "weights.safetensors")
        export(network, to_input())
    tune(network.to(memory_format=torch.channels_last))

    def run():
        with autocast():
            logits, boxes = network(to_input())
        outputs = SimpleNamespace(logits=logits.float(), pred_boxes=boxes.float())
        [found] = processor.post_process_object_detection(outputs, detect["threshold"], [(size, size)])
        rows = torch.column_stack([found["boxes"].clamp(0, size), found["scores"], found["labels"]])
        return rows[found["scores"].argsort(descending=True)[: detect["maxDetections"]]]

    return {"detections": run()}, wall_time(run)
