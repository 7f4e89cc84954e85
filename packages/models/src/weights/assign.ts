import { DetError, formatShape, type StoredTensor, sameShape, type Variable } from '@det/core';
import { setTransposed, sumsOf } from '@det/core/internal';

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

/** From this many values on, a kernel sums an array sooner than JavaScript does. */
const manyValues = 2 ** 14;

/** Throws if a value is not finite. Only a tensor whose sum is not finite can hold one. */
async function checkFinite(
  tensors: readonly { key: string; data: Float32Array }[],
  path: string,
): Promise<void> {
  const large = tensors.map(({ data }) => data).filter(({ length }) => length >= manyValues);
  const sums = await sumsOf(large);
  const sound = new Set(large.filter((_, index) => Number.isFinite(sums[index])));
  for (const { key, data } of tensors) if (!sound.has(data)) checkValues(data, key, path);
}

function checkValues(values: Float32Array, name: string, path: string): void {
  let at = 0;
  while (at < values.length && Number.isFinite(values[at])) at++;
  if (at === values.length) return;
  throw new DetError(
    'bad-file',
    `${path} holds ${values[at]} in the tensor ${name}. The file is damaged, or its training diverged. Download it again, or use an earlier checkpoint.`,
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
      return { key, variable, data: stored.data, shape: shapes[0] };
    }
    const found = stored ? `is ${stored.dtype}${formatShape(stored.shape)}` : 'is missing';
    throw misfit(`${key} must be f32${formatShape(shapes[0])}, but ${found}`);
  });
  const extra = [...unused].find((key) => !convention.spare.test(key));
  if (extra) throw misfit(`it has no place for ${extra}`);
  await checkFinite(pairs, file.path);
  const isTransposed = ({ shape }: (typeof pairs)[number]): boolean =>
    convention.channelsFirst && shape.length === 4 && shape[2] * shape[3] > 1;
  await Promise.all([
    ...pairs.filter((pair) => !isTransposed(pair)).map(({ variable, data }) => variable.set(data)),
    convention.channelsFirst && setTransposed(pairs.filter(isTransposed), [0, 2, 3, 1]),
  ]);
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
