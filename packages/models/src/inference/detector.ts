import {
  type Compiled,
  compile,
  DetError,
  type EngineOptions,
  type ImageSize,
  parseOptions,
  resolveTarget,
  type Target,
  type Timing,
} from '@det/core';
import { Budget, pixelsIn } from '@det/core/internal';
import pLimit, { type LimitFunction } from 'p-limit';
import { z } from 'zod';
import { detectDefaults } from '../defaults.ts';
import type { KeypointLayout } from '../fields/keypoint-layout.ts';
import type { Network, Regions } from '../network/network.ts';
import { checkPath } from '../network/path-schema.ts';
import {
  type ImageInputs,
  type Preprocessing,
  prepareImage,
  scaleBoxes,
  toImageBatch,
} from '../network/preprocessing.ts';
import { type CheckpointExtras, type Description, writeCheckpoint } from '../weights/checkpoint.ts';
import { type DetectOptions, resolveOptions } from './detect-options.ts';
import type { DetectionResult } from './detections.ts';
import { Lifetime } from './lifetime.ts';
import { Passes } from './passes.ts';
import { type PictureInput, toImageInput } from './picture-input.ts';
import { type Fields, Predictor } from './predictor.ts';
import { recycle, snapshot } from './snapshot.ts';
import { untilAborted } from './until-aborted.ts';

export type { DetectOptions };

const batchSchema = z.object({ maxBatch: z.int().min(1).max(64).optional() });

/** A network with its class names and preprocessing. Make one with `createDetector` or `loadDetector`. */
export class Detector {
  /** A built-in model's name, 'darknet' for a cfg's, or 'custom'. */
  readonly name: string;
  readonly classes: readonly string[];
  readonly preprocessing: Preprocessing;
  readonly engine: EngineOptions;
  /** Where it runs, once 'auto' is settled. `describeGpu` names the card. */
  readonly device: Target['device'];
  /** The default of `detect`, which a checkpoint stores. Training sets it to the one with the best F1. */
  threshold: number;
  /** The licence of the weights that it started from, where det knows it. Checkpoints and exports record it. */
  licence: string | undefined;
  /** Those of its classes that it has been trained to find. `train` scores such a model before it changes it. */
  learntClasses: readonly string[] = [];
  readonly #predictor: Predictor;
  readonly #passes: Passes;
  readonly #propose: Compiled<ImageInputs, Fields<Regions>, ImageSize> | undefined;
  /** Enough images are decoded ahead to keep the engine busy, and no more. */
  readonly #inTurn: LimitFunction;
  /** Bounds the pixels of the images that have started and have no result yet. */
  readonly #inFlight = new Budget();
  readonly #lifetime = new Lifetime('The detector', () => this.#release());

  constructor(
    readonly network: Network,
    {
      model,
      classes,
      preprocessing,
      threshold = detectDefaults.threshold,
      licence,
    }: Omit<Description, 'config'>,
    asked: EngineOptions = {},
  ) {
    if (network.cpuOnly && asked.device === 'cuda')
      throw new DetError(
        'bad-option',
        `${model} runs only on the CPU. Leave out the device, or choose 'cpu'.`,
        { option: 'device' },
      );
    const engine: EngineOptions = network.cpuOnly ? { ...asked, device: 'cpu' } : asked;
    this.engine = engine;
    this.name = model;
    this.classes = classes;
    this.preprocessing = preprocessing;
    this.threshold = threshold;
    this.licence = licence;
    const { device, threads } = resolveTarget(engine);
    this.device = device;
    this.#inTurn = pLimit(2 + Math.ceil(threads / 4));
    this.#predictor = new Predictor(network, preprocessing, engine);
    this.#passes = new Passes(this, this.#predictor);
    const propose = network.propose?.bind(network);
    this.#propose =
      propose &&
      compile(
        (inputs: ImageInputs, canvas: ImageSize): Fields<Regions> =>
          propose(toImageBatch(inputs, canvas, preprocessing)),
        engine,
      );
  }

  /** The most images in one native call. Without it, that follows the device and the canvas. */
  get maxBatch(): number | undefined {
    return this.#predictor.maxBatch;
  }

  set maxBatch(maxBatch: number | undefined) {
    this.#predictor.maxBatch = parseOptions(batchSchema, { maxBatch }, 'Detector').maxBatch;
  }

  /** The names and skeleton of its points, if it finds any. */
  get keypoints(): KeypointLayout | undefined {
    return this.network.fieldSettings?.keypoints;
  }

  /** What builds this detector again, besides its weights, its threshold and its licence. */
  get description(): Description {
    const { name: model, network, preprocessing } = this;
    return { model, config: { ...network.config }, classes: [...this.classes], preprocessing };
  }

  /**
   * Finds the objects in an image, or in each of several. The work runs off the main thread, and buffers may be
   * reused as soon as the call returns. Images that wait together may share a batch, which changes no result.
   *
   * @throws An `ImageError` for an image that is unreadable or past a limit.
   */
  detect(input: PictureInput, options?: DetectOptions): Promise<DetectionResult>;
  detect(inputs: readonly PictureInput[], options?: DetectOptions): Promise<DetectionResult[]>;
  detect(
    input: PictureInput | readonly PictureInput[],
    options: DetectOptions = {},
  ): Promise<DetectionResult | DetectionResult[]> {
    return this.#lifetime.use(() => this.#detect(input, options));
  }

  /** The regions that a two-stage detector judges: x1, y1, x2, y2 of each, best first, in the image's pixels. */
  propose(input: PictureInput): Promise<Float32Array> {
    const propose = async (held: PictureInput): Promise<Float32Array> => {
      const own = await toImageInput(held);
      const searched = await this.#passes.search(own);
      if (searched) return searched;
      if (!this.#propose)
        throw new DetError('unsupported', `${this.name} has one stage, so it proposes no regions.`);
      const { inputs, canvas, original, resized } = await prepareImage(this.network, this.preprocessing, own);
      const { boxes, valid } = await this.#propose(inputs, canvas);
      const kept = (boxes.data as Float32Array).filter((_, at) => valid.data[at >> 2]);
      return scaleBoxes(kept, resized, original);
    };
    return this.#lifetime.use(() => this.#inTurn(propose, snapshot(input)));
  }

  /** The time of each kernel call in one detection. */
  profile(input: PictureInput, options: DetectOptions = {}): Promise<Timing[]> {
    return this.#lifetime.use(async () => {
      const resolved = resolveOptions(this, options, 'profile');
      return this.#passes.profile(await toImageInput(input), resolved);
    });
  }

  /** Writes a checkpoint from which `loadDetector` gives this detector again. The write is atomic. */
  async save(path: string, extras: CheckpointExtras = {}): Promise<void> {
    checkPath(path, 'save');
    const description = { ...this.description, threshold: this.threshold, licence: this.licence };
    return this.#lifetime.use(() => writeCheckpoint(path, description, this.network.variables(), extras));
  }

  /** Frees the detector's memory, with its network's, once the calls that have begun are finished. Later calls are refused. */
  dispose(): void {
    this.#lifetime.close();
  }

  [Symbol.dispose](): void {
    this.dispose();
  }

  #release(): void {
    // The weights first, so that the programs also free what they derived from them.
    this.network.releaseVariables();
    this.#predictor.release();
    this.#propose?.release();
  }

  async #detect(
    input: PictureInput | readonly PictureInput[],
    options: DetectOptions,
  ): Promise<DetectionResult | DetectionResult[]> {
    const resolved = resolveOptions(this, options, 'detect');
    const isList = Array.isArray(input);
    if (resolved.proposals && isList) {
      throw new DetError('bad-option', 'detect: `proposals` belong to one image. Call it for each image.', {
        option: 'proposals',
      });
    }
    resolved.signal?.throwIfAborted();
    const unstarted = (isList ? input : [input]).map(snapshot).reverse();
    const detectNext = async (): Promise<DetectionResult> => {
      const { result } = await this.#inTurn(async () => {
        if (unstarted.length === 0) throw new Error('detect: the call has already failed.');
        const held = unstarted.pop() as PictureInput;
        const next = await toImageInput(held);
        const release = await this.#inFlight.take(await pixelsIn(next));
        const started = this.#passes.start(next, resolved);
        // After a failure, some of the image's passes may still be reading it.
        started
          .then(({ result }) => result)
          .then(() => recycle(held))
          .then(release, release);
        return started;
      });
      return result;
    };
    try {
      const results = await untilAborted(Promise.all(Array.from(unstarted, detectNext)), resolved.signal);
      return isList ? results : results[0];
    } finally {
      // A call that has failed holds no memory while its turns come up, and they do no work.
      unstarted.length = 0;
    }
  }
}
