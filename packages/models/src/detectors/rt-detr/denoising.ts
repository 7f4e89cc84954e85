// Contrastive denoising (Zhang et al., 2023). Extra queries start from the true objects with noise added: those with
// little must restore their object, and those with much must say that there is none.
import {
  arange,
  boxSizes,
  concat,
  full,
  gather,
  IGNORED,
  Module,
  NOTHING,
  type Tensor,
  topK,
  uniform,
  Variable,
  where,
} from '@det/core';
import { declareClassRows } from '../../network/class-rows.ts';
import { type Truth, toCentred } from '../../parts/transformer/sets.ts';
import { logitOf, type Queries } from './decoder.ts';

export interface DenoisingOptions {
  channels: number;
  /** The number of positive queries, and of negative ones. */
  denoising: number;
}

/** The chance that a query's class is drawn anew. */
const labelNoise = 0.25;
/** Each query draws: whether its class changes, that class, and the sign and size of each edge's shift. */
const drawsPerQuery = 10;

/**
 * Fills `slots` with as many whole groups as fit, each with room for the fullest image's objects. Gives i32 [N, slots]:
 * each slot's object or −1, and its group from 1 or, if it is left over, −1.
 */
function fillSlots(labels: Tensor, slots: number): { objects: Tensor; groups: Tensor } {
  const [batch, capacity] = labels.shape;
  const present = labels.greaterEqual(0);
  const room = present.sum(1).max().minimum(slots).cast('i32');
  const group = arange(slots).div(room);
  const isUsed = group.add(1).mul(room).lessEqual(slots).mul(room.greater(0));
  const places = where(isUsed, arange(slots).sub(group.mul(room)), -1).broadcastTo([batch, slots]);
  return {
    objects: gather(topK(present, Math.min(capacity, slots), 0), places),
    groups: where(isUsed, group.add(1), -1).broadcastTo([batch, slots]),
  };
}

export class Denoising extends Module {
  /** [classes + 1, channels]: each class's token, then that of an empty slot. */
  readonly embedding: Variable;
  readonly #slots: number;

  constructor(classCount: number, { channels, denoising }: DenoisingOptions) {
    super();
    const embedding = new Variable([classCount + 1, channels], { deviation: 1 });
    this.embedding = declareClassRows(embedding, { sharedLast: true });
    this.#slots = denoising;
  }

  /** The positive queries and then the negative ones, with `matches` i32 [N, queries] as `matchSets` gives them. */
  forward(truth: Truth, seeds: Tensor): { queries: Required<Queries>; matches: Tensor } {
    const slots = this.#slots;
    const filled = fillSlots(truth.labels, slots);
    const [objects, groups] = [filled.objects, filled.groups].map((half) => concat([half, half], 1));
    const isNegative = arange(2 * slots).greaterEqual(slots);
    const draws = uniform(seeds, 2 * slots * drawsPerQuery, 0).reshape([...objects.shape, drawsPerQuery]);
    const boxes = shiftEdges(gather(truth.boxes, objects), isNegative, draws.slice(2, 2, drawsPerQuery));
    const tokens = this.#embed(gather(truth.labels, objects), draws.slice(2, 0, 2));
    return {
      queries: {
        tokens: tokens.unsqueeze(2),
        boxes: logitOf(toCentred(boxes)).sigmoid().unsqueeze(2),
        groups,
      },
      matches: where(groups.less(0), full([], IGNORED, 'i32'), where(isNegative, NOTHING, objects)),
    };
  }

  #embed(labels: Tensor, draws: Tensor): Tensor {
    const classCount = this.embedding.shape[0] - 1;
    const [chance, pick] = [0, 1].map((at) => draws.slice(2, at, at + 1).reshape(labels.shape));
    const changes = chance.less(labelNoise).mul(labels.greaterEqual(0));
    const noisy = where(changes, pick.mul(classCount).cast('i32'), labels);
    const empty = this.embedding.slice(0, classCount, classCount + 1).detach();
    return where(labels.less(0).unsqueeze(2), empty, gather(this.embedding.unsqueeze(0), noisy));
  }
}

/** Moves each edge, either way, by up to half of the box's side, and a negative's by that half and up to as much again. */
function shiftEdges(corners: Tensor, isNegative: Tensor, draws: Tensor): Tensor {
  const half = boxSizes(corners).mul(0.5);
  const signs = where(draws.slice(2, 0, 4).less(0.5), -1, 1);
  const shifts = draws.slice(2, 4, 8).add(isNegative.unsqueeze(1)).mul(signs);
  return corners.add(shifts.mul(concat([half, half], 2))).clamp(0, 1);
}
