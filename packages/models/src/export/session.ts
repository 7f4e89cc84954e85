// Runs an exported file, and reads its outputs by its metadata alone. The export's check and browsers both load this.
import type { ImageSize, Pixels } from '@det/core/portable';
import type { FieldOutputs } from '../fields/field.ts';
import { fields, rowOf } from '../fields/fields.ts';
import type { Detection } from '../inference/detections.ts';
import type { ExportMetadata } from './metadata.ts';

interface RuntimeSession {
  run(inputs: object): Promise<object>;
  release(): Promise<void>;
}

/** What det uses of onnxruntime. Each build of onnxruntime-web has it, and so has onnxruntime-node. */
export interface OnnxRuntime {
  InferenceSession: { create(file: Uint8Array, options?: object): Promise<RuntimeSession> };
  Tensor: {
    new (type: 'uint8', data: Uint8Array, dims: number[]): object;
    new (type: 'float32', data: Float32Array, dims: number[]): object;
  };
}

interface Outputs
  extends Partial<Record<keyof FieldOutputs, { data: Float32Array; dims: readonly number[] }>> {
  boxes: { data: Float32Array };
  scores: { data: Float32Array };
  classes: { data: Int32Array };
}

export interface Session {
  /**
   * The detections that score above `threshold`, best first, in the `original` image if the pixels were shrunk from one.
   * The pixels are borrowed until this settles.
   */
  run(pixels: Pixels, threshold: number, original?: ImageSize): Promise<Detection[]>;
  release(): Promise<void>;
}

/** The severity of errors, which leaves the runtime's hints out of the user's console. */
const errorsOnly = 3;

function pathOf(classId: number, classes: readonly string[], parents: readonly number[]): string[] {
  const path: string[] = [];
  for (let node = classId; node >= 0; node = parents[node]) path.unshift(classes[node]);
  return path;
}

function readOutputs(
  { boxes, scores, classes, ...outputs }: Outputs,
  given: ImageSize,
  image: ImageSize,
  metadata: ExportMetadata,
): Detection[] {
  const along = (side: keyof ImageSize) => (value: number) =>
    Math.min((value * image[side]) / given[side], image[side]);
  const [x, y] = [along('width'), along('height')];
  return Array.from(classes.data, (classId, row) => {
    const [x1, y1, x2, y2] = boxes.data.subarray(4 * row, 4 * row + 4);
    const box = { x1: x(x1), y1: y(y1), x2: x(x2), y2: y(y2) };
    const detection: Detection = { label: metadata.classes[classId], classId, score: scores.data[row], box };
    for (const field of fields) {
      const output = outputs[field.output];
      if (!output) continue;
      const seen = rowOf(output.data, output.dims.slice(1), row);
      Object.assign(detection, { [field.name]: field.decode(seen, box, image, metadata) });
    }
    if (metadata.parents) detection.path = pathOf(classId, metadata.classes, metadata.parents);
    return detection;
  });
}

/** `options` are those of onnxruntime's `InferenceSession.create`. */
export async function openSession(
  { InferenceSession, Tensor }: OnnxRuntime,
  file: Uint8Array,
  metadata: ExportMetadata,
  options: object,
): Promise<Session> {
  const session = await InferenceSession.create(file, { logSeverityLevel: errorsOnly, ...options });
  return {
    async run({ data, width, height }, threshold, original = { width, height }) {
      const outputs = await session.run({
        image: new Tensor('uint8', data, [height, width, 3]),
        threshold: new Tensor('float32', Float32Array.of(threshold), []),
      });
      return readOutputs(outputs as Outputs, { width, height }, original, metadata);
    },
    release: () => session.release(),
  };
}
