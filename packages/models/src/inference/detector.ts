import {
  type Box,
  type Compiled,
  compile,
  DetError,
  type EngineOptions,
  type ImageInput,
  type ImageSize,
  NOTHING,
  parseOptions,
  type Results,
  resolveTarget,
  type Target,
  type Timing,
} from '@det/core';
import { Budget, pixelsIn } from '@det/core/internal';
import pLimit, { type LimitFunction } from 'p-limit';
import { z } from 'zod';
import { detectDefaults } from '../defaults.ts';
import type { KeypointLayout } from '../fields/keypoint-layout.ts';
import type { Network, Predictions, Regions } from '../network/network.ts';
import { checkPath } from '../network/path-schema.ts';
import {
  type ImageInputs,
  type Preprocessing,
  placeImage,
  prepareImage,
  scaleBoxes,
  toImageBatch,
} from '../network/preprocessing.ts';
import { type CheckpointExtras, type Description, writeCheckpoint } from '../weights/checkpoint.ts';
import { filterRows } from './class-filter.ts';
import { type DetectOptions, type ResolvedOptions, resolveOptions } from './detect-options.ts';
import { type DetectionResult, limitDetections, toDetections } from './detections.ts';
import { Lifetime } from './lifetime.ts';
import { type PictureInput, toImageInput } from './picture-input.ts';
import { type Fields, type Pass, Predictor } from './predictor.ts';
import { proposeRegions } from './proposals/propose.ts';
import { recycle, snapshot } from './snapshot.ts';
import { untilAborted } from './until-aborted.ts';
import { suppressAcrossClasses } from './views/overlaps.ts';
import { openSurvey, viewLimit } from './views/surveys.ts';
import { mergePasses, passSettings, variationsOf } from './views/test-time.ts';
import type { View, ViewDetections } from './views/view.ts';

export type { DetectOptions };

/** Each size is compiled once, so the steps are few and large. */
const rowGrowth = 8;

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
      const searched = await this.#search(own);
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
      const { views, limit } = await openSurvey(await toImageInput(input), this.preprocessing, resolved);
      const timings: Timing[] = [];
      for await (const view of views) {
        for (const pass of await this.#passesOf(view, limit, resolved))
          timings.push(...(await this.#predictor.profile(pass)));
      }
      return timings;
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
        const started = this.#start(next, resolved);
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

  /** Selective Search, for a network that takes its regions from outside. */
  async #search(input: ImageInput): Promise<Float32Array | undefined> {
    const count = this.network.proposals?.detection;
    return count ? proposeRegions(input, { count, threads: this.engine.threads }) : undefined;
  }

  async #passesOf(view: View, limit: number, options: ResolvedOptions): Promise<Pass[]> {
    const { thresholdsByClassId, agnosticIou, proposals = await this.#search(view.source) } = options;
    const threshold = thresholdsByClassId?.reduce((a, b) => Math.min(a, b)) ?? options.threshold;
    // Part of a filter follows the network, so it needs rows to spare.
    const leastRows = thresholdsByClassId || agnosticIou !== undefined ? viewLimit.usual : 1;
    return variationsOf(options).map((variation) => ({
      ...placeImage(this.network, this.preprocessing, view, proposals, variation),
      ...passSettings(options, limit === Infinity ? viewLimit.usual : Math.max(limit, leastRows)),
      threshold,
      classThresholds: thresholdsByClassId,
    }));
  }

  /**
   * Runs a pass. Without a limit, one that fills its rows runs again with more. If the filter left too few, it does so
   * once, which bounds the work that a server's client can ask for.
   */
  async #run(
    pass: Pass,
    limit: number,
    options: ResolvedOptions,
    isRepeat = false,
  ): Promise<{ rows: Results<Predictions>; isFull: boolean }> {
    const { signal, thresholdsByClassId, vote } = options;
    // Boxes vote before any is suppressed.
    const agnosticIou = vote ? undefined : options.agnosticIou;
    const count = pass.maxDetections;
    // One row more shows whether the count cuts any.
    const { overflow, classes, ...rest } = await this.#predictor.predict(
      { ...pass, maxDetections: count + 1 },
      signal,
    );
    const rows = { ...rest, classes: { ...classes, data: classes.data.subarray(0, count) } };
    const isFull = Boolean(overflow?.data[0]) || classes.data[count] >= 0;
    let wantsMore = limit === Infinity;
    if (thresholdsByClassId || agnosticIou !== undefined) {
      const { kept, dropsSome } = filterRows(rows, { thresholdsByClassId, agnosticIou });
      wantsMore ||= !isRepeat && dropsSome && kept.length <= limit;
      // Only these get their masks decoded.
      const used = new Set(vote ? kept : kept.slice(0, limit + 1));
      rows.classes.data = rows.classes.data.map((classId, row) => (used.has(row) ? classId : NOTHING));
    }
    if (!isFull || !wantsMore || count >= viewLimit.most) return { rows, isFull };
    const maxDetections = Math.min(rowGrowth * count, viewLimit.most);
    return this.#run({ ...pass, maxDetections }, limit, options, true);
  }

  /** Decodes an image and queues its views, as the engine makes room for them. The result comes later. */
  async #start(input: ImageInput, options: ResolvedOptions): Promise<{ result: Promise<DetectionResult> }> {
    const { signal } = options;
    const { image, views, limit, merge } = await openSurvey(input, this.preprocessing, options);
    const find = async (passes: Pass[], region: Box): Promise<ViewDetections> => {
      const runs = await Promise.all(passes.map((pass) => this.#run(pass, limit, options)));
      const lists = runs.map(({ rows }, index) => {
        const frame = { original: image, region, resized: passes[index].placed };
        return toDetections(rows, frame, this.network, this.classes);
      });
      const lacksSome = runs.some(({ isFull }) => isFull);
      const merged = suppressAcrossClasses(mergePasses(lists, options), options.agnosticIou);
      return { region, ...limitDetections(merged, limit, lacksSome) };
    };
    const found: Promise<ViewDetections>[] = [];
    let hasFailed = false;
    for await (const view of views) {
      signal?.throwIfAborted();
      if (hasFailed) break;
      const finding = find(await this.#passesOf(view, limit, options), view.region);
      finding.catch(() => {
        hasFailed = true;
      });
      found.push(finding);
      await this.#predictor.room();
    }
    return { result: Promise.all(found).then((all) => ({ ...image, ...merge(all) })) };
  }
}
