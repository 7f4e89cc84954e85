import {
  compile,
  DetError,
  formatShape,
  type Shape,
  type StoredTensor,
  sameShape,
  type Variable,
} from '@det/core';

export interface WeightFile {
  /** For messages. */
  path: string;
  tensors: ReadonlyMap<string, StoredTensor>;
}

/** How a file names and lays out what det calls `name`. */
export interface Convention {
  nameOf(name: string): string;
  /** Whether filters are [outputs, inputs, rows, columns], as in PyTorch. */
  channelsFirst: boolean;
  /** The tensors that may go unused. Any other is the sign of a deeper network's weights. */
  spare: RegExp;
}

const own: Convention = { nameOf: (name) => name, channelsFirst: false, spare: /^/ };

/** The shapes in which a file may hold a variable. A dense layer on a map has its inputs flattened in PyTorch. */
function storedShapes({ shape }: Variable, { channelsFirst }: Convention): (readonly number[])[] {
  if (!channelsFirst || shape.length !== 4) return [shape];
  const [outputs, rows, columns, inputs] = shape;
  return [
    [outputs, inputs, rows, columns],
    [outputs, inputs * rows * columns],
  ];
}

/** Reorders variables that hold their values in a file's `shape`. Doing so where they lie saves three copies. */
async function moveChannelsLast(filters: { variable: Variable; shape: Shape }[]): Promise<void> {
  const reorder = () => {
    for (const { variable, shape } of filters)
      variable.update((values) => values.reshape(shape).transpose([0, 2, 3, 1]));
    return {};
  };
  await compile(reorder, { device: 'cpu' })({});
}

/** No sum of float32s overflows a double, so it is finite just if they all are. Four sums run side by side. */
function isAllFinite(values: Float32Array): boolean {
  let [a, b, c, d] = [0, 0, 0, 0];
  let at = 0;
  for (; at + 4 <= values.length; at += 4) {
    a += values[at];
    b += values[at + 1];
    c += values[at + 2];
    d += values[at + 3];
  }
  for (; at < values.length; at++) a += values[at];
  return Number.isFinite(a + b + c + d);
}

function checkFinite(values: Float32Array, name: string, path: string): void {
  if (isAllFinite(values)) return;
  const found = values.find((value) => !Number.isFinite(value));
  throw new DetError(
    'bad-file',
    `${path} holds ${found} in the tensor ${name}. The file is damaged, or its training diverged. Download it again, or use an earlier checkpoint.`,
  );
}

/** Sets every variable from a file. If one is missing, has another shape or is not finite, it throws and sets none. */
export async function assignWeights(
  variables: ReadonlyMap<string, Variable>,
  file: WeightFile,
  convention: Convention = own,
): Promise<void> {
  const misfit = (reason: string): Error =>
    new DetError(
      'bad-file',
      `${file.path} does not fit this model: ${reason}. Check that the weights are for this architecture.`,
    );
  const unused = new Set(file.tensors.keys());
  const pairs = [...variables].map(([name, variable]) => {
    const key = convention.nameOf(name);
    const stored = file.tensors.get(key);
    unused.delete(key);
    const shapes = storedShapes(variable, convention);
    if (stored?.data instanceof Float32Array && shapes.some((shape) => sameShape(shape, stored.shape))) {
      checkFinite(stored.data, key, file.path);
      return { variable, data: stored.data, shape: shapes[0] };
    }
    const found = stored ? `is ${stored.dtype}${formatShape(stored.shape)}` : 'is missing';
    throw misfit(`${key} must be f32${formatShape(shapes[0])}, but ${found}`);
  });
  const extra = [...unused].find((key) => !convention.spare.test(key));
  if (extra) throw misfit(`it has no place for ${extra}`);
  await Promise.all(pairs.map(({ variable, data }) => variable.set(data)));
  const filters = pairs.filter(({ shape }) => shape.length === 4 && shape[2] * shape[3] > 1);
  if (convention.channelsFirst) await moveChannelsLast(filters);
}

/** The variables' present values, ready to be written. */
export async function readWeights(
  variables: ReadonlyMap<string, Variable>,
): Promise<Map<string, StoredTensor>> {
  const read = async ([name, variable]: [string, Variable]): Promise<[string, StoredTensor]> => [
    name,
    { dtype: 'f32', shape: [...variable.shape], data: await variable.data() },
  ];
  return new Map(await Promise.all([...variables].map(read)));
}
