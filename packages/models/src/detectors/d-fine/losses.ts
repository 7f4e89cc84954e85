// RT-DETR's losses, and two on the edges' distributions. The layers are paired as in the transformers library: a
// layer's edges are judged with the guesses that they refine, and by those guesses' matches.
import {
  boxIou,
  concat,
  gather,
  globalCount,
  logSoftmax,
  NOTHING,
  softmax,
  type Tensor,
  where,
} from '@det/core';
import {
  countObjects,
  type Guesses,
  repeatFor,
  stackLayers,
  type Truth,
  toCorners,
} from '../../parts/transformer/sets.ts';
import { matchGuesses, setLosses, spareStacked, sumOf } from '../rt-detr/losses.ts';
import type { Refinement } from './decoder.ts';
import { type EdgeOptions, encodeEdges } from './edges.ts';

const edgeWeight = 0.15;
const distillationWeight = 1.5;
const temperature = 5;

const clamped = ({ logits, boxes }: Guesses): Guesses => ({ logits, boxes: boxes.clamp(0, 1) });

/** For each layer, the guesses that it refines. */
function precedingGuesses(layers: readonly Refinement[]): Guesses[] {
  const [{ referenceLogits: logits, referenceBoxes: boxes }] = layers;
  return [{ logits, boxes }, ...layers.slice(0, -1)].map(clamped);
}

/** The mean over the matched queries and that over the others, each weighed by the root of their number. */
function balancedMean(losses: Tensor, matches: Tensor): Tensor {
  const groups = [matches.greaterEqual(0), matches.equal(NOTHING)];
  const roots = groups.map((members) => globalCount(members.sum()).sqrt());
  return sumOf(groups.map((members, at) => losses.mul(members).sum().div(roots[at]))).div(sumOf(roots));
}

/**
 * Fine-grained localisation draws the edges to their objects, and distillation draws them to the last layer's.
 * `matches` i32 [judged · N, Q] are those of the first few layers, which are the ones judged.
 */
function edgeLosses(
  layers: readonly Refinement[],
  matches: Tensor,
  objects: Truth,
  count: Tensor,
  options: EdgeOptions,
): Record<string, Tensor> {
  const teacher = layers[layers.length - 1];
  const judged = layers.slice(0, matches.shape[0] / teacher.boxes.shape[0]);
  const { guesses, truth } = stackLayers(precedingGuesses(judged), objects);
  const edges = concat(
    judged.map((layer) => layer.edges),
    0,
  );
  const corners = gather(truth.boxes, matches);
  const isMatched = matches.greaterEqual(0);
  const overlaps = where(isMatched, boxIou(toCorners(guesses.boxes), corners), 0).detach();

  const wanted = encodeEdges(corners, repeatFor(judged, teacher.referenceBoxes), options).detach();
  const surprise = logSoftmax(edges).mul(wanted).sum([2, 3]).neg();

  const taught = teacher.edges.detach().div(temperature);
  const divergence = repeatFor(judged, logSoftmax(taught))
    .sub(logSoftmax(edges.div(temperature)))
    .mul(repeatFor(judged, softmax(taught)))
    .sum(3)
    .mean(2);
  const trust = where(isMatched, overlaps, repeatFor(judged, teacher.logits.max(2).sigmoid())).detach();
  return {
    edges: surprise.mul(overlaps).sum().mul(edgeWeight).div(count),
    distillation: balancedMean(divergence.mul(trust), matches).mul(
      distillationWeight * temperature ** 2 * judged.length,
    ),
  };
}

/** The losses, summed over the layers, of which each is matched on its own. `first` are the selected cells' guesses. */
export function matchedLosses(
  first: Guesses,
  layers: readonly Refinement[],
  objects: Truth,
  options: EdgeOptions,
): Record<string, Tensor> {
  const earlier = precedingGuesses(layers).slice(0, -1);
  const { guesses, truth } = stackLayers([...earlier, clamped(layers[layers.length - 1]), first], objects);
  const matches = matchGuesses(guesses, truth);
  const count = countObjects(objects.labels);
  const rows = earlier.length * first.boxes.shape[0];
  return {
    ...setLosses(guesses, matches, truth, count),
    ...(rows > 0 && edgeLosses(layers, matches.slice(0, 0, rows), objects, count, options)),
  };
}

/** The sum of the same losses for the denoising queries, whose `matches` are known. */
export function denoisingLoss(
  layers: readonly Refinement[],
  matches: Tensor,
  objects: Truth,
  options: EdgeOptions,
): Tensor {
  const { guesses, truth, spared } = spareStacked(precedingGuesses(layers), matches, objects);
  const count = countObjects(matches);
  const terms = {
    ...setLosses(guesses, spared, truth, count),
    ...edgeLosses(layers, spared, objects, count, options),
  };
  return sumOf(Object.values(terms));
}
