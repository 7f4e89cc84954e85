import { DetError } from '../errors/error.ts';
import { bytesOf } from '../graph/storage.ts';
import { type Expression, expressionsOf, scalar, type ValueType } from './expression.ts';
import type { Lowering } from './lowering.ts';
import { mergeCases } from './merge.ts';
import { narrowWeights, type WeightType } from './narrow-weights.ts';
import { encodeModel, type Model } from './protobuf.ts';

export interface ModelPlan extends Omit<Model, 'outputs'> {
  readonly outputs: readonly (ValueType & { name: string })[];
  /** For each set of shapes that the file takes, the values of `outputs`. */
  readonly cases: readonly (readonly Expression[])[];
  /** An i64 scalar: the number of the case that fits the inputs. One case needs none. */
  readonly selector?: Expression;
  /** How filters are stored. By default, as float32. */
  readonly weightType?: WeightType;
}

/** A protobuf message is under 2 GiB. */
const maxFileBytes = 2 ** 31 - 1;
/** More than an operation takes. */
const nodeBytes = 256;

function checkSize(bytes: number): void {
  if (bytes <= maxFileBytes) return;
  const size = (bytes / 2 ** 30).toFixed(2);
  throw new DetError(
    'unsupported',
    `This model needs ${size} GiB, and an ONNX file holds less than 2 GiB. Export a smaller one.`,
  );
}

/** The bytes of an .onnx file, from expressions that `lowering` made. */
export async function buildModel(lowering: Lowering, plan: ModelPlan): Promise<Uint8Array> {
  const { cases, selector = scalar('i64', 0), weightType = 'float32' } = plan;
  const expressions = expressionsOf(cases.flat());
  const weightBytes = lowering.foldedAmong(expressions).reduce((sum, node) => sum + bytesOf(node), 0);
  checkSize(weightBytes);
  await lowering.compute(expressions);
  const values = mergeCases(cases, selector);
  narrowWeights(values, weightType);
  const outputs = plan.outputs.map((output, at) => ({ ...output, value: values[at] }));
  const bytes = encodeModel({ ...plan, outputs }, weightBytes + nodeBytes * expressions.length);
  checkSize(bytes.length);
  return bytes;
}
