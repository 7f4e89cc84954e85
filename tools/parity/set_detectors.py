"""Records what the transformers library's DETR, RT-DETRv2 and D-FINE compute, for det's parity.test.ts.

python tools/parity/set_detectors.py [NAME...]    rewrites the committed fixtures. It needs transformers and scipy.
"""

import json
import re
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from functools import partial
from typing import Callable
from unittest.mock import patch

import numpy as np
import seeded
import torch
import transformers
from families import distribution
from kinks import SHIFT, Tie, shift_biases
from reference import DEFAULTS, DETECTORS, IMAGES, MAX_SEEDS, SKETCH_LENGTH
from safetensors.numpy import save_file
from safetensors.torch import load_file
from transformers.image_transforms import corners_to_center_format

CLASSES, SIZE, STRIDE, HEADS = 5, 160, 32, 4
DETECT = DEFAULTS["detect"] | {"nms": 1}
DENOISING = 8
# No trained ReLU has an input nearer to zero, so rounding error opens or closes none.
RELU_MARGIN = 2**-18
# Some gradients are zero but for rounding error, such as that of a key's bias. A gradient's error is measured against
# its norm, or against this share of the median norm if that is more.
LEAST_NORM = 1e-2
NARROW_RESNET = {
    "embedding_size": 8,
    "hidden_sizes": [8, 16, 32, 64],
    "depths": [2, 2, 2, 2],
    "layer_type": "basic",
}
DISTRIBUTIONS = [
    (r"n_points_scale", 0.25, 0),
    (r"running_var", 1, 0.25),
    (r"(normalization|\.norm|input_proj\.\d\.1)\.weight", 0.8, 0.12),
    (r"(layer_?norm|enc_output\.1)\.weight", 1, 0.12),
    (r"sampling_offsets\.bias", 0, 2),
    (r"(class_embed\.\d|enc_score_head)\.bias", -2, 0.2),
    (r"embeddings\.weight|denoising_class_embed", 0, 8),
    (r"class_labels_classifier\.bias|layer_?norm\.bias", 0, 0.02),
    (r"input_projection\.weight", 0, 0.5),
    (r"[qk]_proj\.weight", 0, 2),
    (r"bbox.*layers\.2\.weight", 0, 0.5),
    (r"(_proj|fc2|class\w+(\.\d)?|score_head)\.weight", 0, 1),
]
# The tensors of D-FINE that follow from its configuration, and so keep their values.
SETTINGS = r"num_points_scale|decoder\.(up|reg_scale)"
D_FINE_DISTRIBUTIONS = [
    (r"lab\.scale|normalization\.weight|gateway\.norm\.weight", 1, 0.12),
    (r"[qk]_proj\.weight|sampling_offsets\.weight", 0, 0.7),
    (r"bbox_embed.*layers\.2\.weight", 0, 1),
]


@dataclass
class Family:
    model: str
    build: Callable
    processor: object
    # (model, inputs, labels) -> det's terms of the loss
    losses: Callable
    # det's options for the training step.
    training: dict
    # These come before the usual ones.
    distributions: list = field(default_factory=list)
    # Whether it is so wide that every seed has a ReLU's input near zero, and needs its biases shifted.
    is_wide: bool = False


def build_detr():
    backbone = transformers.ResNetConfig(**NARROW_RESNET, out_features=["stage4"])
    sizes = {"layers": 2, "ffn_dim": 48, "attention_heads": HEADS}
    config = transformers.DetrConfig(
        **{f"{part}_{name}": size for part in ("encoder", "decoder") for name, size in sizes.items()},
        backbone_config=backbone,
        d_model=32,
        num_queries=30,
        num_labels=CLASSES,
        dropout=0.0,
    )
    return transformers.DetrForObjectDetection(config)


def build_rt_detr():
    config = transformers.RTDetrV2Config(
        backbone_config=transformers.RTDetrResNetConfig(**NARROW_RESNET, out_indices=[2, 3, 4]),
        encoder_in_channels=[16, 32, 64],
        encoder_hidden_dim=24,
        encoder_ffn_dim=40,
        encoder_attention_heads=HEADS,
        hidden_expansion=0.5,
        decoder_in_channels=[24] * 3,
        d_model=32,
        decoder_ffn_dim=48,
        decoder_attention_heads=HEADS,
        decoder_layers=2,
        decoder_n_points=4,
        num_queries=30,
        num_denoising=DENOISING,
        num_labels=CLASSES,
    )
    return transformers.RTDetrV2ForObjectDetection(config)


def build_d_fine(sizes, **changes):
    """One of the two published sizes on HGNetV2-B0, with fewer classes and queries."""
    levels = len(sizes["decoder_n_points"])
    widths = [64, 256, 512, 1024]
    backbone = transformers.HGNetV2Config(
        stem_channels=[3, 16, 16],
        hidden_sizes=widths,
        stage_in_channels=[16, *widths[:-1]],
        stage_mid_channels=[16, 32, 64, 128],
        stage_out_channels=widths,
        stage_num_blocks=[1, 1, 2, 1],
        stage_numb_of_layers=[3] * 4,
        use_learnable_affine_block=True,
        out_indices=[2, 3, 4][-levels:],
    )
    channels = sizes["d_model"]
    config = transformers.DFineConfig(
        **sizes,
        backbone_config=backbone,
        num_feature_levels=levels,
        feat_strides=[8, 16, 32][-levels:],
        encode_proj_layers=[levels - 1],
        encoder_in_channels=widths[-levels:],
        encoder_hidden_dim=channels,
        encoder_ffn_dim=4 * channels,
        decoder_in_channels=[channels] * levels,
        decoder_ffn_dim=4 * channels,
        decoder_layers=3,
        num_queries=30,
        num_denoising=DENOISING,
        num_labels=CLASSES,
        # The published files have a head of their own for each layer.
        tie_word_embeddings=False,
    )
    config.update(changes)
    model = transformers.DFineForObjectDetection(config)
    # These two are copies of the decoder's heads, which nothing calls and the published files lack.
    del model.class_embed, model.bbox_embed
    return model


def sum_terms(terms, pattern):
    return sum(value for name, value in terms.items() if re.fullmatch(pattern, name))


def detr_losses(model, inputs, labels):
    # With `auxiliary_loss` the library feeds each layer's normalised output to the next, which the paper's code and
    # the published weights do not. So the layers' outputs are collected here, and only its loss is told of them.
    decoder, outputs = model.model.decoder, []
    hooks = [layer.register_forward_hook(lambda _, given, out: outputs.append(out)) for layer in decoder.layers]
    model(**inputs)
    for hook in hooks:
        hook.remove()
    tokens = decoder.layernorm(torch.stack(outputs))
    logits, boxes = model.class_labels_classifier(tokens), model.bbox_predictor(tokens).sigmoid()
    with patch.object(model.config, "auxiliary_loss", True):
        total, terms, _ = model.loss_function(logits[-1], labels, "cpu", boxes[-1], model.config, logits, boxes)
    return total, {
        "class": sum_terms(terms, "loss_ce.*"),
        "box": model.config.bbox_loss_coefficient * sum_terms(terms, "loss_bbox.*"),
        "giou": model.config.giou_loss_coefficient * sum_terms(terms, "loss_giou.*"),
    }


def denoising_draws(labels):
    """det's random numbers for each of the library's denoising queries, as [images, queries, 10]."""
    room = max(len(label["boxes"]) for label in labels)
    slots = np.arange(DENOISING // room * room).reshape(-1, 1, room) + np.array([[0], [DENOISING]])
    draws = [seeded.uniform(seed, 20 * DENOISING, 0).reshape(-1, 10)[slots.ravel()] for seed in range(len(labels))]
    return torch.tensor(np.stack(draws), dtype=torch.float32)


def rt_detr_losses(model, inputs, labels, **more_kinds):
    draws = denoising_draws(labels)
    uniform = [draws[..., 0], draws[..., 6:]]
    whole = [(draws[..., 1] * CLASSES).int(), (draws[..., 2:6] * 2).floor()]
    with patch("torch.rand_like", side_effect=uniform), patch("torch.randint_like", side_effect=whole):
        found = model(**inputs, labels=labels)
    kinds = {"class": "vfl", "box": "bbox", "giou": "giou"} | more_kinds
    terms = {name: sum_terms(found.loss_dict, f"loss_{kind}(_aux.*)?") for name, kind in kinds.items()}
    return found.loss, terms | {"denoising": sum_terms(found.loss_dict, ".*_dn_.*")}


def d_fine(name, **sizes):
    return Family(
        name,
        partial(build_d_fine, sizes),
        transformers.RTDetrImageProcessor(),
        partial(rt_detr_losses, edges="fgl", distillation="ddf"),
        {"denoising": DENOISING},
        D_FINE_DISTRIBUTIONS,
        is_wide=True,
    )


FAMILIES = {
    "detr": Family("detr-resnet18", build_detr, transformers.DetrImageProcessor(), detr_losses, {"dropout": 0}),
    "rt-detr": Family(
        "rt-detr-v2-resnet18",
        build_rt_detr,
        transformers.RTDetrImageProcessor(),
        rt_detr_losses,
        {"denoising": DENOISING},
    ),
    "d-fine-n": d_fine("d-fine-n", d_model=128, decoder_n_points=[6, 6], hidden_expansion=0.34, depth_mult=0.5),
}


def seeded_model(family, seed):
    """The model, its config.json, each weight's description, and the file's name for each name in the model."""
    model = family.build()
    state = {name: value for name, value in model.state_dict().items() if value.is_floating_point()}
    settings = {name: value.tolist() for name, value in state.items() if re.search(SETTINGS, name)}
    # The library renames tensors as it saves them, so each is marked to be found again.
    for mark, value in enumerate(state.values()):
        value.fill_(mark)
    with tempfile.TemporaryDirectory() as folder:
        model.save_pretrained(folder)
        config = json.loads((Path(folder) / "config.json").read_text())
        saved = load_file(Path(folder) / "model.safetensors")
    stored = {value.flatten()[0].item(): name for name, value in saved.items() if value.is_floating_point()}
    names = {name: stored[value.flatten()[0].item()] for name, value in state.items()}
    weights = {}
    distributions = family.distributions + DISTRIBUTIONS
    for name, value in state.items():
        spread = (settings[name], 0) if name in settings else distribution(names[name], value.shape, distributions)
        weight = [names[name], list(value.shape), *spread]
        value.copy_(torch.from_numpy(seeded.weight(seed, *weight)))
        weights[names[name]] = weight
    for name, parameter in model.named_parameters():
        parameter.requires_grad_(not re.search(rf"backbone.*(embedder|stages\.0)|{SETTINGS}", name))
    return model, config, list(weights.values()), names


def to_inputs(processor, places):
    """The images at these places, resized in float32 and padded to one canvas."""
    resized = []
    for at in places:
        sides = np.array([IMAGES[at]["height"], IMAGES[at]["width"]])
        pixels = torch.from_numpy(seeded.image(at, *sides[::-1])).permute(2, 0, 1) / 255
        size = (sides * SIZE // sides.max()).tolist() if processor.size.shortest_edge else [SIZE, SIZE]
        resized.append(torch.nn.functional.interpolate(pixels[None], size, mode="bilinear", antialias=True)[0])
    canvas = [-(-max(image.shape[axis] for image in resized) // STRIDE) * STRIDE for axis in (1, 2)]
    padding = {"height": canvas[0], "width": canvas[1]}
    return processor(resized, do_resize=False, do_rescale=False, do_pad=True, pad_size=padding, return_tensors="pt")


def detect(model, processor, places):
    """For each image, rows of the clipped box, the score and the class."""
    sizes = [(IMAGES[at]["height"], IMAGES[at]["width"]) for at in places]
    with torch.no_grad():
        outputs = model.eval()(**to_inputs(processor, places))
    for found, size in zip(processor.post_process_object_detection(outputs, DETECT["threshold"], sizes), sizes):
        boxes = found["boxes"].clamp(min=0).minimum(torch.tensor(size[::-1] * 2))
        rows = torch.column_stack([boxes, found["scores"], found["labels"]])
        yield rows[found["scores"].argsort(descending=True)].numpy()


def to_label(image):
    rows = torch.tensor(image["objects"], dtype=torch.float32)
    boxes = corners_to_center_format(rows[:, :4] / torch.tensor([image["width"], image["height"]] * 2))
    return {"boxes": boxes, "class_labels": rows[:, 4].long()}


def checked_relu(x, *options, relu=torch.nn.functional.relu, **named):
    if x.requires_grad and (x.abs() < RELU_MARGIN).any():
        raise Tie("a ReLU's input lies near zero")
    return relu(x, *options, **named)


def record(family, seed, path, whole):
    model, config, weights, names = seeded_model(family, seed)
    places = range(len(IMAGES))
    statistics = {name: value.clone() for name, value in model.named_buffers() if "running_" in name}

    def compute_losses():
        return family.losses(model.train(), to_inputs(family.processor, places), [*map(to_label, IMAGES)])

    shifts = shift_biases(model, compute_losses) if family.is_wide else {}
    model.load_state_dict(statistics, strict=False)
    tensors = {f"batch.{at}": rows for at, rows in enumerate(detect(model, family.processor, places))}
    tensors |= {f"alone.{at}": next(detect(model, family.processor, [at])) for at in places}
    if any(len(set(rows[:, 5])) < 2 for rows in tensors.values()):
        raise Tie("every query of an image has the same class")

    with patch("torch.nn.functional.relu", checked_relu):
        total, losses = compute_losses()
    torch.testing.assert_close(sum(losses.values()), total)
    total.backward()
    found = {name: value.grad for name, value in model.named_parameters() if value.requires_grad}
    least = LEAST_NORM * np.median([value.norm().item() for value in found.values()])
    # Each of HGNetV2's scales and shifts is one number, whose gradient is a sum over a whole map that may cancel by
    # chance. So the least for each is the median of them all.
    singles = {name: value.abs().item() for name, value in found.items() if ".lab." in name}
    floors = {name: np.median([*singles.values()]) for name in singles}
    found |= {name: new for name, old in statistics.items() if not old.equal(new := model.get_buffer(name))}
    for name, value in found.items():
        values = value.contiguous().numpy()
        tensors[names[name]] = values if whole else seeded.sketch(values, SKETCH_LENGTH)

    description = {
        "model": family.model,
        "seed": seed,
        "size": SIZE,
        "images": IMAGES,
        "detect": DETECT,
        "training": family.training,
        "configJson": config,
        "weights": weights,
        "shifts": {"amount": SHIFT, "channels": {names[name]: channels for name, channels in shifts.items()}},
        "losses": {name: value.item() for name, value in losses.items()},
        "norms": {
            names[name]: round(max(value.norm().item(), floors.get(name, least)), 6) for name, value in found.items()
        },
        "whole": whole,
    }
    metadata = {"case": json.dumps(description, separators=(",", ":")), "transformers": transformers.__version__}
    save_file(tensors, path, metadata)


def record_untied(family, path, whole=False):
    """Records the first seed without a tie. `whole` keeps each gradient, and not just its sketch."""
    for seed in range(MAX_SEEDS):
        try:
            return record(family, seed, path, whole)
        except Tie as tie:
            print(f"{path.stem}: passing over seed {seed}, where {tie}.")
    raise SystemExit(f"{path.stem} has a tie at each of {MAX_SEEDS} seeds. Make the case smaller.")


if __name__ == "__main__":
    for name in sys.argv[1:] or FAMILIES:
        record_untied(FAMILIES[name], DETECTORS / "fixtures" / f"{FAMILIES[name].model.replace('-v2', '')}.safetensors")
