import { types } from 'node:util';
import {
  type Box,
  type Compiled,
  compile,
  type EngineOptions,
  type ImageInput,
  type ImageSize,
  parseOptions,
  type Results,
  resolveTarget,
  roundUp,
  type Tensor,
  type Timing,
} from '@det/core';
import pLimit, { type LimitFunction } from 'p-limit';
import { z } from 'zod';
import { type CheckpointExtras, type Description, writeCheckpoint } from './checkpoint.ts';
import type { Network, Predictions } from './network.ts';
import {
  type ImageInputs,
  imageArguments,
  loadFor,
  type Preprocessing,
  resizedSize,
  toImageBatch,
} from './preprocessing.ts';

export const detectOptionsSchema = z.object({
  /** Detections score above this. */
  threshold: z.number().min(0).max(1).default(0.5),
  /** Of two boxes of one class that overlap by more than this IoU, the lower is dropped. */
  nms: z.number().min(0).max(1).default(0.5),
  maxDetections: z.int().min(1).max(100_000).default(300),
});

export type DetectOptions = z.input<typeof detectOptionsSchema>;
type ResolvedOptions = z.output<typeof detectOptionsSchema>;

export interface Detection {
  label: string;
  /** The index of `label` in the detector's classes. */
  classId: number;
  score: number;
  /** In pixels of the upright image. */
  box: Box;
  /** Where classes form a tree: the names from its root down to `label`. */
  path?: string[];
}

export interface DetectionResult extends ImageSize {
  /** Best first. */
  detections: Detection[];
}

type Inputs = ImageInputs & { threshold: Tensor };
type Outputs = Pick<Predictions, 'boxes' | 'scores' | 'classes'>;
type Settings = Omit<ResolvedOptions, 'threshold'> & { canvas: ImageSize };

/** An input that later changes to the caller's buffer cannot reach. What is not an image passes through. */
function snapshot(input: ImageInput): ImageInput {
  if (types.isUint8Array(input)) return new Uint8Array(input);
  if (typeof input === 'string' || !types.isTypedArray(input?.data)) return input;
  return { width: input.width, height: input.height, data: Uint8Array.prototype.slice.call(input.data) };
}

/** A network with its class names and preprocessing. Make one with `createDetector` or `loadDetector`. */
export class Detector {
  /** A built-in model's name, or 'custom'. */
  readonly name: string;
  readonly classes: readonly string[];
  readonly preprocessing: Preprocessing;
  readonly #predict: Compiled<Inputs, Outputs, Settings>;
  /** Enough images are decoded ahead to keep the engine busy, and no more. */
  readonly #inTurn: LimitFunction;

  constructor(
    readonly network: Network,
    { model, classes, preprocessing }: Omit<Description, 'config'>,
    readonly engine: EngineOptions = {},
  ) {
    this.name = model;
    this.classes = classes;
    this.preprocessing = preprocessing;
    this.#inTurn = pLimit(2 + Math.ceil(resolveTarget(engine).threads / 4));
    this.#predict = compile(
      (inputs: Inputs, { canvas, ...options }: Settings): Outputs =>
        network.predict(toImageBatch(inputs, canvas, preprocessing), {
          ...options,
          threshold: inputs.threshold,
        }),
      engine,
    );
  }

  /** All that a checkpoint stores besides the weights. */
  get description(): Description {
    const { name: model, network, preprocessing } = this;
    return { model, config: { ...network.config }, classes: [...this.classes], preprocessing };
  }

  /**
   * Finds the objects in an image, or in each of several. The work runs off the main thread, and buffers may be
   * reused as soon as the call returns.
   */
  detect(input: ImageInput, options?: DetectOptions): Promise<DetectionResult>;
  detect(inputs: readonly ImageInput[], options?: DetectOptions): Promise<DetectionResult[]>;
  async detect(
    input: ImageInput | readonly ImageInput[],
    options: DetectOptions = {},
  ): Promise<DetectionResult | DetectionResult[]> {
    const resolved = parseOptions(detectOptionsSchema, options, 'detect');
    const detectOne = (image: ImageInput): Promise<DetectionResult> =>
      this.#inTurn(async (own) => {
        const { inputs, settings, original, resized } = await this.#prepare(own, resolved);
        const detections = this.#toDetections(await this.#predict(inputs, settings), original, resized);
        return { ...original, detections };
      }, snapshot(image));
    return Array.isArray(input) ? Promise.all(input.map(detectOne)) : detectOne(input as ImageInput);
  }

  /** The time of each kernel call in one detection. */
  async profile(input: ImageInput, options: DetectOptions = {}): Promise<Timing[]> {
    const { inputs, settings } = await this.#prepare(
      input,
      parseOptions(detectOptionsSchema, options, 'profile'),
    );
    return this.#predict.profile(inputs, settings);
  }

  /** Writes a checkpoint from which `loadDetector` gives this detector again. The write is atomic. */
  save(path: string, extras: CheckpointExtras = {}): Promise<void> {
    return writeCheckpoint(path, this.description, this.network.variables(), extras);
  }

  /** Each image has a canvas of its own, so that its detections never depend on the others. */
  async #prepare(input: ImageInput, { threshold, ...options }: ResolvedOptions) {
    const { pixels, ...original } = await loadFor(input, this.preprocessing);
    const resized = resizedSize(original, this.preprocessing);
    const { stride } = this.network;
    const canvas = { width: roundUp(resized.width, stride), height: roundUp(resized.height, stride) };
    const inputs = {
      ...imageArguments([{ pixels, ...resized }]),
      threshold: { shape: [], data: Float32Array.of(threshold) },
    };
    return { inputs, settings: { ...options, canvas }, original, resized };
  }

  #toDetections(
    { boxes, scores, classes }: Results<Outputs>,
    original: ImageSize,
    resized: ImageSize,
  ): Detection[] {
    const x = (at: number): number => (boxes.data[at] * original.width) / resized.width;
    const y = (at: number): number => (boxes.data[at] * original.height) / resized.height;
    return [...classes.data].flatMap((classId, row) => {
      if (classId < 0) return [];
      const box = { x1: x(4 * row), y1: y(4 * row + 1), x2: x(4 * row + 2), y2: y(4 * row + 3) };
      // A box that lay wholly in the canvas's padding has been clipped to nothing.
      if (!(box.x1 < box.x2 && box.y1 < box.y2)) return [];
      const path = this.network.pathOf?.(classId).map((node) => this.classes[node]);
      return { label: this.classes[classId], classId, score: scores.data[row], box, ...(path && { path }) };
    });
  }
}
