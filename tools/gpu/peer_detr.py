"""The transformers library's DETR R50, as a row of peer_rows.py."""

import re
from copy import deepcopy
from dataclasses import replace

import set_detectors
import torch
import transformers
from peer_rows import Row
from peer_tuning import Static, accelerate
from torch import nn
from torchvision.ops import box_convert
from torchvision.transforms.functional import normalize

MEAN, DEVIATION = transformers.image_utils.IMAGENET_DEFAULT_MEAN, transformers.image_utils.IMAGENET_DEFAULT_STD
STRIDE = 32
# Without these, twelve seeded layers make all queries alike, and the check would see one detection a hundred times.
GAINS = [(r"encoder_attn\.q_proj\.weight", 2), (r"self_attn\.o_proj|fc2|o_proj\.bias", 0.3)]


class Unmasked(nn.Module):
    """DETR on one image without padding. That needs no attention mask, and the positions are constant."""

    def __init__(self, model, size):
        super().__init__()
        self.model = model
        shape = torch.Size([1, model.config.d_model, size // STRIDE, size // STRIDE])
        positions = model.model.position_embedding(shape=shape, device=model.device, dtype=torch.float32)
        self.positions = nn.Buffer(positions.flatten(2).transpose(1, 2).contiguous())

    def forward(self, image):
        detr = self.model.model
        tokens = detr.input_projection(detr.backbone.model(image).feature_maps[-1]).flatten(2).transpose(1, 2)
        for layer in detr.encoder.layers:
            tokens = layer(tokens, None, spatial_position_embeddings=self.positions)
        queries = detr.query_position_embeddings.weight[None]
        found = torch.zeros_like(queries)
        for layer in detr.decoder.layers:
            found = layer(found, None, self.positions, queries, tokens)
        found = detr.decoder.layernorm(found)
        return self.model.class_labels_classifier(found), self.model.bbox_predictor(found).float().sigmoid()


class StaticDetr(Static):
    def forward(self, pixels):
        return to_rows(*super().forward(pixels), pixels.shape[-1])


def to_rows(logits, boxes, size):
    """Each query's box, score and class."""
    scores, classes = logits[0].softmax(-1)[:, :-1].max(-1)
    corners = (size * box_convert(boxes[0], "cxcywh", "xyxy")).clamp(0, size)
    return torch.column_stack([corners, scores, classes.float()])


class DetrDetection(Row):
    def __init__(self, model, size, classes, detect):
        transformers.logging.disable_progress_bar()
        backbone = transformers.ResNetConfig(out_features=["stage4"])
        config = transformers.DetrConfig(backbone_config=backbone, num_labels=classes)
        family = replace(set_detectors.FAMILIES["detr"], build=lambda: transformers.DetrForObjectDetection(config))
        super().__init__(set_detectors.seeded_model(family, 0)[0].eval().requires_grad_(False), 1, size, size)
        for name, weight in self.model.named_parameters():
            weight *= next((gain for pattern, gain in GAINS if re.search(pattern, name)), 1)
        self.size, self.threshold = size, detect["threshold"]

    def write_weights(self, folder):
        self.model.save_pretrained(folder)

    def passing(self, rows):
        return rows[rows[:, 4] > self.threshold]

    def reference(self):
        found = self.model(pixel_values=normalize(self.upload() / 255, MEAN, DEVIATION))
        rows = to_rows(found.logits, found.pred_boxes, self.size)
        return {"detections": self.passing(rows).tolist(), "candidates": rows.tolist()}

    def tuned(self, variant):
        static = StaticDetr(Unmasked(deepcopy(self.model), self.size), MEAN, DEVIATION, variant, training=False)
        find = accelerate(static, self.upload(), variant)

        def run():
            return self.passing(find(self.upload()).cpu())

        return {"detections": run().tolist()}, run
