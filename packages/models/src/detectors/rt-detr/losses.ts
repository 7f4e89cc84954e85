import {
  binaryCrossEntropy,
  boxIou,
  focalLoss,
  full,
  gather,
  IGNORED,
  oneHot,
  type Tensor,
  where,
} from '@det/core';
import {
  countObjects,
  type Guesses,
  matchSets,
  repeatFor,
  setBoxLosses,
  spareCrowds,
  stackLayers,
  type Truth,
  toCorners,
} from '../../parts/transformer/sets.ts';

/** What the class weighs in matching. */
const classCost = 2;
/** What a wrong class weighs in the varifocal loss, besides the square of its score. */
const negativeWeight = 0.75;

/** The varifocal loss (Zhang et al., 2021), summed: a matched query's score should be its box's IoU. */
function varifocalLoss({ logits, boxes }: Guesses, matches: Tensor, truth: Truth): Tensor {
  const isWanted = oneHot(gather(truth.labels, matches), logits.shape[2]);
  const wanted = isWanted.mul(boxIou(toCorners(boxes), gather(truth.boxes, matches)).unsqueeze(2)).detach();
  const weights = where(isWanted, wanted, logits.sigmoid().square().mul(negativeWeight)).detach();
  return where(matches.equal(IGNORED).unsqueeze(2), 0, binaryCrossEntropy(logits, wanted).mul(weights)).sum();
}

/** The losses of the classes and the boxes, each summed and divided by `count`. */
export const setLosses = (guesses: Guesses, matches: Tensor, truth: Truth, count: Tensor) => ({
  class: varifocalLoss(guesses, matches, truth).div(count),
  ...setBoxLosses(guesses, matches, truth, count),
});

export const sumOf = (terms: readonly Tensor[]): Tensor => terms.reduce((sum, term) => sum.add(term));

/** Each query's object, as `matchSets` gives it, with the focal loss as the cost of a class. */
export function matchGuesses(guesses: Guesses, truth: Truth): Tensor {
  const [asObject, asBackground] = [1, 0].map((target) => focalLoss(guesses.logits, full([], target)));
  return matchSets(guesses, asObject.sub(asBackground).mul(classCost), truth);
}

/** `stackLayers` for queries whose `matches` are known, and those matches for each layer, with crowds `spared`. */
export function spareStacked(layers: readonly Guesses[], matches: Tensor, objects: Truth) {
  const { guesses, truth } = stackLayers(layers, objects);
  return { guesses, truth, spared: spareCrowds(repeatFor(layers, matches), guesses, truth) };
}

/** The losses, summed over the layers, of which each is matched on its own. */
export function matchedLosses(layers: readonly Guesses[], objects: Truth): Record<string, Tensor> {
  const { guesses, truth } = stackLayers(layers, objects);
  return setLosses(guesses, matchGuesses(guesses, truth), truth, countObjects(objects.labels));
}

/** The sum of the same losses for the denoising queries, whose `matches` are known. */
export function denoisingLoss(layers: readonly Guesses[], matches: Tensor, objects: Truth): Tensor {
  const { guesses, truth, spared } = spareStacked(layers, matches, objects);
  return sumOf(Object.values(setLosses(guesses, spared, truth, countObjects(matches))));
}
