"""A torchvision script that detects in one photo, as its user would write it: python start_up.py FOLDER THREADS"""

import json
import sys

import torch
from safetensors.torch import load_file
from torchvision.io import decode_image
from torchvision.models.detection import FasterRCNN
from torchvision.models.detection.backbone_utils import resnet_fpn_backbone

folder, threads = sys.argv[1:]
torch.set_num_threads(int(threads))
# On this device nothing is initialised that the weights would replace.
with torch.device("meta"):
    backbone = resnet_fpn_backbone(backbone_name="resnet50", weights=None)
    model = FasterRCNN(backbone, 91, min_size=640, max_size=640)
model.load_state_dict(load_file(f"{folder}/weights.safetensors"), assign=True)
anchors = model.rpn.anchor_generator
anchors.cell_anchors = [anchors.generate_anchors(*level) for level in zip(anchors.sizes, anchors.aspect_ratios)]
with torch.inference_mode():
    [found] = model.eval()([decode_image(f"{folder}/0.jpg") / 255])
print(json.dumps(torch.column_stack([found["boxes"], found["scores"], found["labels"] - 1]).tolist()), flush=True)
