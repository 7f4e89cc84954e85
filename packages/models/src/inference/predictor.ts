import {
  type Arguments,
  type Compiled,
  compile,
  type EngineOptions,
  type ImageSize,
  type Results,
  resolveTarget,
  type Target,
  type Tensor,
  type Timing,
} from '@det/core';
import type { Network, Predictions } from '../network/network.ts';
import {
  type ImageInputs,
  imageArguments,
  type Placement,
  type Preprocessing,
  toImageBatch,
} from '../network/preprocessing.ts';
import { Batcher } from './batcher.ts';

type Inputs = ImageInputs & { threshold: Tensor; classThresholds?: Tensor };
type Settings = { nms: number; maxDetections: number; canvas: ImageSize };
/** An interface as the plain record that `compile` takes. */
export type Fields<Of> = Pick<Of, keyof Of>;

/** One image's way through the network. */
export type Pass = Placement & Settings & { threshold: number; classThresholds?: number[] };

/** On a CPU, a larger canvas fills the cores alone, and a batch would only delay its first image. */
const smallCanvas = 256 * 256;

const usualBatch = ({ width, height }: ImageSize, { device }: Target): number =>
  device === 'cuda' || width * height <= smallCanvas ? 8 : 1;

/** The one call that runs several passes, which differ in their images alone. */
function callOf(passes: readonly Pass[]): [Arguments<Inputs>, Settings] {
  const [{ proposalRows, threshold, classThresholds, nms, maxDetections, canvas }] = passes;
  const images = passes.map(({ placed }) => placed);
  const inputs = {
    ...imageArguments(images, proposalRows),
    threshold: { shape: [], data: Float32Array.of(threshold) },
    ...(classThresholds && {
      classThresholds: { shape: [classThresholds.length], data: Float32Array.from(classThresholds) },
    }),
  };
  return [inputs, { nms, maxDetections, canvas }];
}

/** The predictions of a batch, as those of each of its images. */
function splitBatch(batch: Results<Predictions>): Results<Predictions>[] {
  return Array.from({ length: batch.scores.shape[0] }, (_, image) => {
    const entries = Object.entries(batch).map(([name, { shape, data }]) => {
      const length = data.length / shape[0];
      return [name, { shape: shape.with(0, 1), data: data.subarray(image * length, (image + 1) * length) }];
    });
    return Object.fromEntries(entries);
  });
}

/** Runs a network's `predict`. Passes that wait with equal canvases and settings share a native call. */
export class Predictor {
  maxBatch: number | undefined;
  readonly #target: Target;
  readonly #predict: Compiled<Inputs, Fields<Predictions>, Settings>;
  readonly #batcher = new Batcher(async (passes: Pass[]) =>
    splitBatch(await this.#predict(...callOf(passes))),
  );

  constructor(network: Network, preprocessing: Preprocessing, engine: EngineOptions) {
    this.#target = resolveTarget(engine);
    this.#predict = compile((inputs: Inputs, { canvas, ...options }: Settings): Fields<Predictions> => {
      const images = toImageBatch(inputs, canvas, preprocessing);
      // A network may pass on the `rows` of `suppress`, which are no output.
      const { rows, ...found }: Predictions & { rows?: Tensor } = network.predict(images, {
        ...options,
        threshold: inputs.threshold,
        classThresholds: inputs.classThresholds,
      });
      return found;
    }, engine);
  }

  /** Frees the programs. */
  release(): void {
    this.#predict.release();
  }

  /** The pixels are borrowed until this settles. A pass whose `signal` aborts while it waits does not run. */
  predict(pass: Pass, signal?: AbortSignal): Promise<Results<Predictions>> {
    const { placed, ...shared } = pass;
    return this.#batcher.add({
      input: pass,
      key: JSON.stringify(shared),
      limit: this.maxBatch ?? usualBatch(pass.canvas, this.#target),
      bytes: placed.pixels.data.length,
      signal,
    });
  }

  /** Resolves once few enough passes wait that it is worth preparing another. */
  room(): Promise<void> {
    return this.#batcher.room();
  }

  profile(pass: Pass): Promise<Timing[]> {
    return this.#predict.profile(...callOf([pass]));
  }
}
