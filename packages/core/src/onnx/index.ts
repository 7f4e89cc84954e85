// `@det/core/onnx`. It is an entry point of its own, so that a program that exports nothing never loads it.
export {
  cast,
  constant,
  type Expression,
  expressionsOf,
  type Input,
  integers,
  operation,
  placesOf,
  range,
  reshape,
  scalar,
} from './expression.ts';
export { channelsFirst, plain } from './form.ts';
export { Lowering } from './lowering.ts';
export { buildModel, type ModelPlan } from './model.ts';
export type { WeightType } from './narrow-weights.ts';
