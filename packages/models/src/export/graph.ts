import { setImmediate } from 'node:timers/promises';
import { concat, shorterSides, type Tensor } from '@det/core';
import {
  buildModel,
  channelsFirst,
  type Expression,
  type Input,
  integers,
  Lowering,
  type ModelPlan,
  operation,
  placesOf,
  plain,
  type WeightType,
} from '@det/core/onnx';
import { fields } from '../fields/fields.ts';
import type { Network, Predictions } from '../network/network.ts';
import { enterImage } from './image-input.ts';
import type { ExportMetadata } from './metadata.ts';

const thresholdInput: Input = { kind: 'input', name: 'threshold', type: 'f32', shape: [] };

/** Each output as a list of rows, with the boxes moved to the original image. Sizes are [1, 2]. */
function toRows(found: Predictions, original: Tensor, resized: Tensor): Predictions {
  const ofCorners = (size: Tensor): Tensor => concat([size, size], 1);
  const rowsOf = (output: Tensor): Tensor => output.reshape(output.shape.slice(1));
  const rows: Predictions = {
    boxes: rowsOf(found.boxes).mul(ofCorners(original)).div(ofCorners(resized)),
    scores: rowsOf(found.scores),
    classes: rowsOf(found.classes),
  };
  for (const { output } of fields) if (found[output]) rows[output] = rowsOf(found[output]);
  return rows;
}

/**
 * Traces all that `detect` does with raw pixels, but for decoding instance fields. The result gives the bytes of an
 * .onnx file, with weights of any type.
 */
export async function traceOnnx(
  network: Network,
  metadata: ExportMetadata,
): Promise<(weightType?: WeightType) => Promise<Uint8Array>> {
  const { preprocessing, imageSize, nms, maxDetections } = metadata;
  const image = enterImage(preprocessing, network.stride, imageSize);
  const lowering = new Lowering();
  const threshold = lowering.tensorOf(plain(thresholdInput, []));
  const [original, sizes] = [0, 2].map((height) => {
    const widthFirst = operation('Gather', [image.sides, integers([height + 1, height])]);
    return lowering.tensorOf(plain(widthFirst, [2])).unsqueeze(0);
  });

  const cases: Expression[][] = [];
  let outputs: ModelPlan['outputs'] = [];
  for (const { width, height } of image.canvases) {
    const pixels = lowering.tensorOf({
      value: image.pixels,
      shape: [1, height, width, 3],
      axes: channelsFirst,
    });
    const rows = toRows(
      network.predict({ pixels, sizes }, { threshold, nms, maxDetections }),
      original,
      sizes,
    );
    // A box that lay wholly in the canvas's padding has been clipped to nothing.
    const isReal = rows.classes.greaterEqual(0).mul(shorterSides(rows.boxes).greater(0));
    const named = Object.entries<Tensor>({ ...rows });
    const [real, ...values] = lowering.lower([isReal, ...named.map(([, output]) => output)]);
    const places = placesOf(real);
    cases.push(values.map((value) => operation('Gather', [value, places])));
    outputs = named.map(([name, { dtype, shape }]) => ({
      name,
      type: dtype,
      shape: ['detections', ...shape.slice(1)],
    }));
    // The caller's other work goes on between traces.
    await setImmediate();
  }

  const entries = Object.entries(metadata).filter(([, value]) => value !== undefined);
  return (weightType) =>
    buildModel(lowering, {
      name: metadata.model,
      inputs: [image.input, thresholdInput],
      outputs,
      cases,
      selector: image.selector,
      weightType,
      metadata: Object.fromEntries(entries.map(([key, value]) => [key, JSON.stringify(value)])),
    });
}
