import {
  compile,
  full,
  type ImageInput,
  type ImageSize,
  type Results,
  type Tensor,
  type Variable,
} from '@det/core';
import { groupBy, type Layer, layersOf } from '@det/core/internal';
import type { Detector } from '../inference/detector.ts';
import { proposeRegions } from '../inference/proposals/propose.ts';
import type { Predictions } from '../network/network.ts';
import { type ImageInputs, prepareImage, toImageBatch } from '../network/preprocessing.ts';

/** Gives a photo when it is needed, so that they are not all in memory. */
export type Photo = () => Promise<ImageInput>;

/** The most detections of a photo that calibration looks at. */
const detections = 16;

/**
 * Runs a detector on each photo, and gives what `measure` makes of each weight's layers, by the weight's name.
 * `measure` is traced with the network.
 */
export async function* runTrials(
  { network, preprocessing, engine }: Detector,
  photos: readonly Photo[],
  measure: (layers: Map<Variable, Layer[]>, found: Predictions) => Map<Variable, Tensor>,
): AsyncGenerator<Map<Variable, Float32Array>> {
  const variables = network.variables();
  const names = new Map([...variables].map(([name, variable]) => [variable, name]));
  const run = compile((inputs: ImageInputs, canvas: ImageSize) => {
    const found = network.predict(toImageBatch(inputs, canvas, preprocessing), {
      threshold: full([], 0.001),
      nms: network.nms ?? 0.5,
      maxDetections: detections,
    });
    const layers = layersOf(Object.values(found).filter(Boolean)).filter(({ weight }) => names.has(weight));
    const measured = measure(
      groupBy(layers, ({ weight }) => weight),
      found,
    );
    return Object.fromEntries([...measured].map(([weight, figures]) => [names.get(weight), figures]));
  }, engine);
  for (const photo of photos) {
    const image = await photo();
    const count = network.proposals?.detection;
    const proposals = count ? await proposeRegions(image, { count, threads: engine.threads }) : undefined;
    const { inputs, canvas } = await prepareImage(network, preprocessing, image, proposals);
    const results: Results<Record<string, Tensor>> = await run(inputs, canvas);
    yield new Map(
      Object.entries(results).map(([name, { data }]) => [
        variables.get(name) as Variable,
        data as Float32Array,
      ]),
    );
  }
}
