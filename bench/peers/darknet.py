"""A Darknet cfg of the YOLOv3 kind as a PyTorch model."""

import numpy as np
import torch
import torchvision
from fixtures.darknet import read_sections, seeded_weights
from torch.nn import functional


def numbers(text, kind=int):
    return [kind(value) for value in text.split(",")]


class Darknet(torch.nn.Module):
    """Without a weights file, its weights come from a seed."""

    def __init__(self, cfg, weights=None):
        super().__init__()
        self.layers = read_sections(cfg)[1:]
        self.heads = [layer for layer in self.layers if layer["type"] == "yolo"]
        self.blocks = torch.nn.ModuleDict()
        widths, channels = [], 3
        for index, layer in enumerate(self.layers):
            if layer["type"] == "convolutional":
                self.blocks[str(index)] = self.convolution(channels, layer)
                channels = int(layer["filters"])
            elif layer["type"] == "route":
                channels = sum(widths[place] for place in numbers(layer["layers"]))
            widths.append(channels)
        if weights:
            values = np.fromfile(weights, np.float32, offset=20)
        else:
            values = np.concatenate(list(seeded_weights(self.layers, np.random.default_rng(0))), dtype=np.float32)
        tensors = self.in_file_order()
        for tensor, part in zip(tensors, torch.from_numpy(values).split([tensor.numel() for tensor in tensors])):
            tensor.data.copy_(part.view_as(tensor))

    @staticmethod
    def convolution(channels, layer):
        filters, size, has_norm = int(layer["filters"]), int(layer["size"]), layer.get("batch_normalize") == "1"
        padding, groups = size // 2 * int(layer.get("pad", 0)), int(layer.get("groups", 1))
        return torch.nn.Sequential(
            torch.nn.Conv2d(channels, filters, size, int(layer["stride"]), padding, groups=groups, bias=not has_norm),
            *([torch.nn.BatchNorm2d(filters)] if has_norm else []),
            {"leaky": torch.nn.LeakyReLU(0.1, inplace=True), "linear": torch.nn.Identity()}[layer["activation"]],
        )

    def in_file_order(self):
        def of(convolution, norm, *_):
            if convolution.bias is not None:
                return [convolution.bias, convolution.weight]
            return [norm.bias, norm.weight, norm.running_mean, norm.running_var, convolution.weight]

        return [tensor for block in self.blocks.values() for tensor in of(*block)]

    def write(self, path):
        with path.open("wb") as file:
            np.array([0, 2, 0, 0, 0], np.int32).tofile(file)
            for tensor in self.in_file_order():
                tensor.detach().contiguous().numpy().tofile(file)

    def output_layers(self):
        return [self.blocks[str(at - 1)][0] for at, layer in enumerate(self.layers) if layer["type"] == "yolo"]

    def forward(self, x):
        """[1, 3, side, side] in 0 to 1 -> each head's raw map."""
        maps, raw = [], []
        for index, layer in enumerate(self.layers):
            match layer["type"]:
                case "convolutional":
                    x = self.blocks[str(index)](x)
                case "shortcut":
                    x = x + maps[int(layer["from"])]
                case "route":
                    x = torch.cat([maps[place] for place in numbers(layer["layers"])], 1)
                case "upsample":
                    x = functional.interpolate(x, scale_factor=int(layer["stride"]))
                case "maxpool":
                    x = functional.max_pool2d(x, int(layer["size"]), int(layer["stride"]), int(layer["size"]) // 2)
                case "yolo":
                    raw.append(x)
            maps.append(x)
        return raw

    def detections(self, raw, side, threshold, nms, maxDetections):
        """[count, 6]: the box, the score and the class. Only what can pass the threshold is decoded."""
        found = []
        for head, values in zip(self.heads, raw):
            anchors = torch.tensor(numbers(head["anchors"], float)).view(-1, 2)[numbers(head["mask"])]
            values = values[0].float().unflatten(0, (len(anchors), -1))
            anchor, y, x = torch.where(values[:, 4].sigmoid() > threshold)
            rows = values[anchor, :, y, x]
            centres = (rows[:, :2].sigmoid() + torch.stack([x, y], 1)) * (side / values.shape[-1])
            halves = rows[:, 2:4].exp() * anchors[anchor] / 2
            scores = rows[:, 4:5].sigmoid() * rows[:, 5:].sigmoid()
            row, label = torch.where(scores > threshold)
            boxes = torch.cat([centres - halves, centres + halves], 1).clamp(0, side)
            found.append(torch.column_stack([boxes[row], scores[row, label], label]))
        found = torch.cat(found)
        return found[torchvision.ops.batched_nms(found[:, :4], found[:, 4], found[:, 5].long(), nms)[:maxDetections]]
