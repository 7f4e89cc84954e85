import {
  arange,
  type Conv2d,
  crossEntropy,
  full,
  gather,
  globalCount,
  IGNORED,
  isTraining,
  LayerNorm,
  Module,
  parseOptions,
  softmax,
  type Tensor,
  tensor,
  Variable,
  where,
} from '@det/core';
import { z } from 'zod';
import { type Backbone, coarsestStride, lastChannels } from '../../network/backbone.ts';
import { declareClassRows } from '../../network/class-rows.ts';
import type {
  Architecture,
  ImageBatch,
  Predictions,
  PredictOptions,
  Targets,
  Task,
} from '../../network/network.ts';
import { enoughQueries, type QueryNetwork } from '../../network/queries.ts';
import { createBackbone } from '../../parts/backbones/backbones.ts';
import { dropOut } from '../../parts/dropout.ts';
import { bestScores, classesAbove } from '../../parts/postprocess.ts';
import {
  AttentionBlock,
  type Drop,
  dense,
  EncoderLayer,
  FeedForward,
  keepAll,
  type LayerSizes,
  type Memory,
  Perceptron,
} from '../../parts/transformer/layers.ts';
import { checkHeads, rateShare, setOptions } from '../../parts/transformer/options.ts';
import { relativePositions } from '../../parts/transformer/positions.ts';
import {
  countObjects,
  type Guesses,
  guessesOf,
  matchSets,
  setBoxLosses,
  stackLayers,
  toPredictions,
  truthOf,
} from '../../parts/transformer/sets.ts';

const schemaFor = (task: Task) =>
  z.object({
    ...setOptions(task),
    /** The width of the feed-forward layers. */
    hidden: z.int().min(1).default(2048),
    /** The encoder's depth. */
    encoderLayers: z.int().min(0).default(6),
    /** The decoder's depth. */
    decoderLayers: z.int().min(1).default(6),
    /** The most objects that it finds in one image. The default grows to suit the fullest of `samples`. */
    queries: z
      .int()
      .min(1)
      .default(() => enoughQueries(100, task.samples)),
    /** The share that training drops of each block's output and the encoder's input. Attention weights have none. */
    dropout: z.number().min(0).lt(1).default(0.1),
    /** Whether every layer of the decoder has a loss, or only the last. */
    auxiliaryLoss: z.boolean().default(true),
    /** A factor on the classifier's learning rate. New classes start far below a trained score for no object. */
    classifierRate: z
      .number()
      .positive()
      .default(task.pretrained ? 30 : 1),
    /** What a query without an object weighs in the class loss. */
    backgroundWeight: z.number().positive().default(0.1),
  });

export type DetrOptions = z.input<ReturnType<typeof schemaFor>>;

class DecoderLayer extends Module {
  readonly selfAttention: AttentionBlock;
  readonly crossAttention: AttentionBlock;
  readonly feedForward: FeedForward;

  constructor(sizes: LayerSizes) {
    super();
    this.selfAttention = new AttentionBlock(sizes);
    this.crossAttention = new AttentionBlock(sizes);
    this.feedForward = new FeedForward(sizes);
  }

  forward(x: Tensor, positions: Tensor, memory: Memory, drop: Drop): Tensor {
    const agreed = this.selfAttention.amongThemselves(x, positions, undefined, drop);
    return this.feedForward.forward(this.crossAttention.forward(agreed, positions, memory, drop), drop);
  }
}

/** How many columns and rows of a map each image covers, as [N, 2], and for each cell 0 if it does and −1 if not. */
function coverOf({ pixels, sizes }: ImageBatch, { shape: [batch, rows, columns] }: Tensor) {
  const canvas = tensor(Int32Array.of(pixels.shape[2], pixels.shape[1]));
  const covered = sizes
    .cast('i32')
    .mul(tensor(Int32Array.of(columns, rows)))
    .sub(1)
    .div(canvas)
    .add(1);
  const isWithin = (length: number, axis: number): Tensor =>
    arange(length).less(covered.slice(1, axis, axis + 1));
  const inside = isWithin(rows, 1).unsqueeze(2).mul(isWithin(columns, 0).unsqueeze(1));
  return { covered: covered.cast('f32'), keyGroups: inside.sub(1).cast('i32').reshape([batch, -1]) };
}

class Detr extends Module implements QueryNetwork {
  readonly hasFreeQueries = false;
  readonly nms = 1;
  readonly rateShare = rateShare;
  readonly backbone: Backbone;
  readonly projection: Conv2d;
  readonly encoder: EncoderLayer[];
  /** [queries, channels]: the learned position of each query. */
  readonly queries: Variable;
  readonly decoder: DecoderLayer[];
  readonly norm: LayerNorm;
  /** Its last output means no object. */
  readonly classifier: Conv2d;
  readonly boxHead: Perceptron;
  readonly #classCount: number;

  constructor(
    classCount: number,
    readonly config: z.output<ReturnType<typeof schemaFor>>,
  ) {
    super();
    const { channels, heads, encoderLayers, decoderLayers } = config;
    checkHeads('detr', 'channels', channels, heads);
    this.backbone = createBackbone(config).learnAt(config.backboneRate);
    this.projection = dense(lastChannels(this.backbone), channels);
    this.encoder = Array.from({ length: encoderLayers }, () => new EncoderLayer(config));
    this.queries = new Variable([config.queries, channels], { deviation: 1 });
    this.decoder = Array.from({ length: decoderLayers }, () => new DecoderLayer(config));
    this.norm = new LayerNorm(channels);
    const small = { deviation: Math.sqrt(1 / 3 / channels) };
    this.classifier = declareClassRows(dense(channels, classCount + 1, small), { sharedLast: true });
    this.classifier.learnAt(config.classifierRate);
    this.boxHead = new Perceptron([channels, channels, channels, 4], { ...small, activation: 'sigmoid' });
    this.#classCount = classCount;
  }

  get stride(): number {
    return coarsestStride(this.backbone);
  }

  queriesAt(): number {
    return this.config.queries;
  }

  loss(images: ImageBatch, targets: Targets): Record<string, Tensor> {
    const { dropout, auxiliaryLoss, backgroundWeight } = this.config;
    let stream = 0;
    const drop: Drop = (x) => dropOut(x, isTraining() ? dropout : 0, targets.seeds, stream++);
    const layers = this.#forward(images, drop).slice(auxiliaryLoss ? 0 : -1);
    const { guesses, truth } = stackLayers(layers, truthOf(images, targets));
    const matches = matchSets(guesses, softmax(guesses.logits).neg(), truth);
    const matched = matches.greaterEqual(0);
    const wanted = where(matched, gather(truth.labels, matches), this.#classCount);
    const weights = where(matched, 1, where(matches.equal(IGNORED), 0, backgroundWeight));
    const ofLayers = (values: Tensor): Tensor => values.reshape([layers.length, -1]).sum(1);
    const errors = ofLayers(crossEntropy(guesses.logits, wanted).mul(weights));
    return {
      class: errors.div(globalCount(ofLayers(weights), backgroundWeight)).sum(),
      ...setBoxLosses(guesses, matches, truth, countObjects(targets.labels)),
    };
  }

  predict(images: ImageBatch, options: PredictOptions): Predictions {
    const { logits, boxes } = this.#forward(images, keepAll)[this.decoder.length - 1];
    const [batch, queries] = logits.shape;
    const chances = softmax(logits).slice(2, 0, this.#classCount);
    const best = bestScores(chances.reshape([batch * queries, 1, -1]), 1, options.threshold);
    const [scores, classes] = [best.scores, best.classes].map((values) => values.reshape([batch, queries]));
    const { classThresholds } = options;
    const wanted = classThresholds ? classesAbove({ scores, classes }, classThresholds) : classes;
    return toPredictions({ boxes, scores, classes: wanted }, images, options);
  }

  /** The guesses after each layer of the decoder. */
  #forward(images: ImageBatch, drop: Drop): Guesses[] {
    const map = this.projection.forward(this.backbone.forward(images.pixels).at(-1) as Tensor);
    const { covered, ...groups } = coverOf(images, map);
    const positions = relativePositions(map, covered);
    const values = this.encoder.reduce((x, layer) => layer.forward(x, positions, groups, drop), drop(map));
    const memory = { values, keys: values.add(positions), groups };
    const queries = this.queries.unsqueeze(1);
    let x = full([map.shape[0], ...queries.shape], 0);
    return this.decoder.map((layer) => {
      x = layer.forward(x, queries, memory, drop);
      const normalised = this.norm.forward(x);
      return guessesOf(this.classifier.forward(normalised), this.boxHead.forward(normalised));
    });
  }
}

/**
 * DETR (Carion et al., 2020): a transformer encodes the backbone's last map, and learned queries each decode one
 * object or none. Hungarian matching takes the place of anchors and of NMS.
 */
export const detr: Architecture<DetrOptions> = (task, options) =>
  new Detr(task.classCount, parseOptions(schemaFor(task), options, 'detr'));
