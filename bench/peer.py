"""PyTorch's side of one row, for run.mjs. Each work gives its outputs, and a function that times one more run."""

import json
import resource
import sys
from collections import Counter
from pathlib import Path
from time import perf_counter

import torch
import torchvision
from PIL import Image
from safetensors.torch import save_file

sys.path.append(str(Path(__file__).resolve().parents[1] / "tools/parity"))
import families
import seeded

JOB = json.loads(sys.argv[1])
FOLDER = Path(JOB["folder"])
DTYPE = getattr(torch, JOB["precision"])
# How many scores pass the threshold before NMS, which seeded weights would otherwise leave to chance.
CANDIDATES = 2000


def save(name, tensors):
    save_file({key: value.detach().float().contiguous() for key, value in tensors.items()}, FOLDER / f"{name}.safetensors")


def wall_time(run):
    def time():
        start = perf_counter()
        run()
        return 1000 * (perf_counter() - start)

    return time


def autocast():
    return torch.autocast("cpu", torch.bfloat16, enabled=DTYPE == torch.bfloat16)


def nhwc(tensor):
    return tensor.permute(0, 2, 3, 1)


def random_boxes(count, width, height, least, most):
    extent = torch.tensor([width, height])
    sides = least * (most / least) ** torch.rand(count, 2)
    corners = torch.rand(count, 2) * (extent - sides)
    return torch.cat([corners, corners + sides], 1)


def share_images(count, width, height):
    images = [seeded.image(at, width, height) for at in range(count)]
    for at, pixels in enumerate(images):
        Image.fromarray(pixels).save(FOLDER / f"{at}.png", compress_level=1)
    return images


def convolution(size):
    shapes = Counter()
    network = torchvision.models.resnet50().to("meta")
    for layer in network.modules():
        if isinstance(layer, torch.nn.Conv2d):
            layer.register_forward_pre_hook(
                lambda conv, given: shapes.update([(given[0].shape, conv.weight.shape, conv.stride, conv.padding)])
            )
    network(torch.empty(1, 3, size, size, device="meta"))

    def prepare(x, weight, stride, padding):
        # What torch.compile emits for a frozen convolution: oneDNN, with the filter packed once.
        x, geometry = x.to(DTYPE, memory_format=torch.channels_last), (padding, stride, (1, 1), 1)
        packed = torch.ops.mkldnn._reorder_convolution_weight(weight.to(DTYPE), *geometry, x.shape)
        return lambda: torch.ops.mkldnn._convolution_pointwise(x, packed, None, *geometry, "none", [], "")

    inputs, runs = {}, []
    for at, (x_shape, weight_shape, stride, padding) in enumerate(shapes):
        x, weight = torch.randn(x_shape).relu(), torch.randn(weight_shape)
        inputs |= {f"x{at}": nhwc(x), f"filter{at}": nhwc(weight)}
        runs.append(prepare(x, weight, stride, padding))
    save("inputs", inputs)
    layers = [{"stride": key[2][0], "padding": key[3][0], "count": count} for key, count in shapes.items()]
    (FOLDER / "layers.json").write_text(json.dumps(layers))

    def time():
        total = 0
        for run, count in zip(runs, shapes.values()):
            run()
            total += count * wall_time(run)()
        return total

    return {f"y{at}": nhwc(run()) for at, run in enumerate(runs)}, time


def calibrate(model, image, threshold):
    """Shifts the class biases until CANDIDATES scores pass `threshold`."""
    is_softmax = hasattr(model, "roi_heads")
    layer = model.roi_heads.box_predictor.cls_score if is_softmax else model.head.classification_head.cls_logits
    seen = []
    with layer.register_forward_hook(lambda _, given, logits: seen.append(logits)):
        model([image])
    if is_softmax:
        # Sharper logits, and for each score the shift of the background's that brings it to the threshold.
        for values in layer.weight, layer.bias, seen[0]:
            values *= 8
        odds = (seen[0][:, 1:] - seen[0][:, :1]).double().exp()
        room = odds / threshold - odds.sum(1, keepdim=True)
        layer.bias[0] += room[room > 0].topk(min(CANDIDATES, int((room > 0).sum()))).values[-1].log()
    else:
        last = torch.cat([level.flatten() for level in seen]).topk(CANDIDATES).values[-1]
        layer.bias += torch.tensor(threshold).logit() - last


def detect(model, size, classes, detect):
    torch.set_grad_enabled(False)
    model, family, _ = families.seeded_model(model, classes, size, {}, 0)
    model.eval().to(memory_format=torch.channels_last)
    families.set_limits(model, **detect)
    [pixels] = share_images(1, size, size)
    calibrate(model, families.to_input(pixels), detect["threshold"])
    save("weights", model.state_dict())
    feed_channels_last(model)
    outputs = {}
    if hasattr(model, "rpn"):
        model.rpn.register_forward_hook(lambda _, given, out: outputs.update(proposals=torch.tensor([len(out[0][0])])))

    def run():
        with torch.inference_mode(), autocast():
            return model([families.to_input(pixels)])[0]

    outputs["detections"] = families.to_rows(run(), family)
    return outputs, wall_time(run)


def train(model, width, height, batch, classes, rate):
    model, family, _ = families.seeded_model(model, classes, width, {}, 0)
    save("weights", model.state_dict())
    feed_channels_last(model.train().to(memory_format=torch.channels_last))
    images = share_images(batch, width, height)
    objects = [
        torch.column_stack([random_boxes(7, width, height, 32, 320), torch.randint(classes, [7])]).tolist()
        for _ in images
    ]
    (FOLDER / "objects.json").write_text(json.dumps(objects))
    targets = [families.to_target(rows, family) for rows in objects]
    trained = [weight for weight in model.parameters() if weight.requires_grad]
    optimiser = torch.optim.SGD(trained, rate, momentum=0.9, weight_decay=1e-4, fused=True)

    def run():
        optimiser.zero_grad()
        with autocast():
            loss = sum(model([families.to_input(pixels) for pixels in images], targets).values())
        loss.backward()
        torch.nn.utils.clip_grad_norm_(trained, 35)
        optimiser.step()
        return loss.item()

    # The checked steps draw det's samples, and the timed ones torchvision's own.
    samplers = {part: part.fg_bg_sampler for part in model.modules() if hasattr(part, "fg_bg_sampler")}
    family.share_samples(model, targets, range(batch))
    losses = torch.tensor([run(), run()])
    for part, sampler in samplers.items():
        part.fg_bg_sampler = sampler
    return {"losses": losses}, wall_time(run)


def feed_channels_last(model):
    model.backbone.register_forward_pre_hook(lambda _, given: given[0].contiguous(memory_format=torch.channels_last))


def roi_align(direction, regions, side, channels, size, scale):
    x = torch.randn(1, channels, side, side, requires_grad=direction == "backward")
    boxes = random_boxes(regions, side / scale, side / scale, 16, 256)
    gradient = torch.randn(regions, channels, size, size)
    save("inputs", {"map": nhwc(x), "boxes": boxes[None], "gradient": nhwc(gradient)})

    def forward():
        return torchvision.ops.roi_align(x, [boxes], size, scale, sampling_ratio=2)

    def backward():
        return torch.autograd.grad(pooled, x, gradient, retain_graph=True)[0]

    pooled = forward()
    return ({"y": nhwc(backward())}, wall_time(backward)) if x.requires_grad else ({"y": nhwc(pooled)}, wall_time(forward))


def nms(count, iou):
    boxes, scores = random_boxes(count, 800, 800, 16, 256), torch.randperm(count) / count
    save("inputs", {"boxes": boxes[None], "scores": scores[None]})

    def run():
        return torchvision.ops.nms(boxes, scores, iou)

    return {"picks": run()}, wall_time(run)


WORKS = {"convolution": convolution, "detect": detect, "train": train, "roiAlign": roi_align, "nms": nms}

torch.set_num_threads(JOB["threads"])
torch.manual_seed(0)
outputs, time = WORKS[JOB["work"]](**JOB["options"])
save(JOB["precision"], outputs)
description = {
    "versions": f"torch {torch.__version__}, torchvision {torchvision.__version__}",
    "hasBfloat16": torch.ops.mkldnn._is_mkldnn_bf16_supported(),
}
print(json.dumps(description), flush=True)
for _ in sys.stdin:
    milliseconds = time()
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    print(json.dumps({"milliseconds": milliseconds, "peakBytes": peak}), flush=True)
