import {
  compile,
  type EngineOptions,
  evaluateTensors,
  gradients,
  matmul,
  type Tensor,
  tensor,
  Variable,
} from '@det/core';

/** outputs = features · weightᵀ + bias */
export interface LinearFit {
  /** [outputs, width] */
  weight: Float32Array;
  bias: Float32Array;
}

export interface RidgeProblem {
  rows: number;
  /** [rows, width] */
  features: Float32Array;
  /** [rows, outputs] */
  targets: Float32Array;
  /** λ. It is above 0, and does not hold back the bias. */
  penalty: number;
}

/** Of the normal equations' residual, relative to its first value. Rounding in float32 leaves little more to gain. */
const tolerance = 1e-5;
const maxIterations = 1000;
/** Keeps 0 / 0 out of an output that is already solved. */
const tiny = 1e-30;

const centred = (x: Tensor): Tensor => x.sub(x.mean(0));
const rowDots = (a: Tensor, b: Tensor): Tensor => a.mul(b).sum(1, { keep: true });

/**
 * The least ‖targets − features · weightᵀ − bias‖² + λ‖weight‖², by conjugate gradients. Features are thousands wide,
 * so their Gram matrix would cost far more than the few dozen products that this takes.
 *
 * @param onIteration May throw, to stop.
 */
export async function fitRidge(
  { rows, features, targets, penalty }: RidgeProblem,
  engine: EngineOptions = {},
  onIteration?: () => void,
): Promise<LinearFit> {
  const exact = { ...engine, precision: 'f32' } as const;
  const x = new Variable([rows, features.length / rows]);
  const y = tensor(targets, [rows, targets.length / rows]);
  const [weight, residual, direction] = [0, 1, 2].map(() => new Variable([y.shape[1], x.shape[1]]));
  const apply = (weights: Tensor): Tensor => matmul(x, weights.transpose([1, 0]));
  // The gradient's kernel multiplies by xᵀ without a transposed copy of x.
  const applyTransposed = (values: Tensor): Tensor =>
    gradients(apply(weight).mul(centred(values).detach()).sum(), [weight])[0];

  await x.set(features);
  const [first] = (await evaluateTensors([applyTransposed(y)], exact)) as Float32Array[];
  await Promise.all([residual.set(first), direction.set(first)]);
  const iterate = compile(() => {
    const image = applyTransposed(apply(direction)).add(direction.mul(penalty));
    const before = rowDots(residual, residual);
    const step = before.div(rowDots(direction, image).maximum(tiny));
    weight.update(() => weight.add(direction.mul(step)));
    const next = residual.update(() => residual.sub(image.mul(step)));
    const after = rowDots(next, next);
    direction.update(() => next.add(direction.mul(after.div(before.maximum(tiny)))));
    return { before, after };
  }, exact);

  let start: ArrayLike<number> | undefined;
  for (let iteration = 0; iteration < maxIterations; iteration++) {
    onIteration?.();
    const { before, after } = await iterate({});
    const limits = start ?? before.data;
    start = limits;
    if (after.data.every((value, output) => value <= tolerance ** 2 * limits[output])) break;
  }
  const [bias] = (await evaluateTensors([y.sub(apply(weight)).mean(0)], exact)) as Float32Array[];
  return { weight: await weight.data(), bias };
}
