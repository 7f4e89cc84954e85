import { compile, type EngineOptions, matmul, Random, type Tensor } from '@det/core';
import type { LinearFit } from './ridge.ts';
import { Svm, type SvmOptions } from './svm.ts';

/** Examples that are read together, such as one image's regions. */
export interface ExampleBlock {
  /** [rows, width] */
  features: Float32Array;
  /** [rows, classes]: 1 for a positive of that class, −1 for a negative, and 0 for neither. */
  signs: Int32Array;
}

export interface ExampleSource {
  width: number;
  classCount: number;
  blockCount: number;
  /** It must give the same rows each time. */
  read(block: number): Promise<ExampleBlock>;
}

export interface MiningOptions extends SvmOptions {
  /** It ends sooner when a pass finds no example that would change an SVM. */
  passes: number;
  /** The most examples that an SVM keeps between two solutions. By default, all of them share 1 GiB. */
  capacity?: number;
  seed?: number;
  engine?: EngineOptions;
  /** Called before each block, with the pass counted from 0. */
  report?(pass: number, done: number): void;
}

/** An SVM is solved again when this many examples have joined it, as in R-CNN's code. */
const batchOfExamples = 2000;
/** Half of the memory is for the examples that are kept, and half for those that join. */
const keptValues = 2 ** 27;

const weightsOf = (svms: readonly Svm[]): LinearFit => {
  const weight = new Float32Array(svms.length * svms[0].weight.length);
  for (const [index, svm] of svms.entries()) weight.set(svm.weight, index * svm.weight.length);
  return { weight, bias: Float32Array.from(svms, ({ bias }) => bias) };
};

/**
 * Fits one SVM a class by hard-negative mining: it scores a block at a time, and holds in memory only the examples
 * that the SVMs get wrong or nearly so. Gives weights [classes, width] and biases [classes].
 */
export async function mineSvms(source: ExampleSource, options: MiningOptions): Promise<LinearFit> {
  const { width, classCount, blockCount } = source;
  const { capacity = Math.ceil(keptValues / width / classCount), seed = 0 } = options;
  const svms = Array.from(
    { length: classCount },
    (_, classId) => new Svm(width, options, new Random(seed, 'svm', classId)),
  );
  const score = compile(
    ({ features, weight, bias }: Record<'features' | 'weight' | 'bias', Tensor>) => ({
      scores: matmul(features, weight.transpose([1, 0])).add(bias),
    }),
    { ...options.engine, precision: 'f32' },
  );

  /** Gives the number of examples that the SVMs took. */
  async function offer(block: number, { features, signs }: ExampleBlock): Promise<number> {
    const rows = features.length / width;
    const { weight, bias } = weightsOf(svms);
    const { scores } = await score({
      features: { shape: [rows, width], data: features },
      weight: { shape: [classCount, width], data: weight },
      bias: { shape: [classCount], data: bias },
    });
    let taken = 0;
    for (let row = 0; row < rows; row++) {
      const key = row * blockCount + block;
      let own: Float32Array | undefined;
      for (let classId = 0; classId < classCount; classId++) {
        const [svm, at] = [svms[classId], row * classCount + classId];
        if (signs[at] === 0 || !svm.wants(key, signs[at], scores.data[at])) continue;
        own ??= features.slice(row * width, (row + 1) * width);
        svm.add(key, signs[at], own);
        taken++;
        if (svm.pending >= Math.min(batchOfExamples, capacity)) svm.solve(capacity);
      }
    }
    return taken;
  }

  // A data set is often sorted by class, which would show each SVM only negatives for a long time.
  const order = new Random(seed, 'mining').shuffle([...Array(blockCount).keys()]);
  for (let pass = 0; pass < options.passes; pass++) {
    let taken = 0;
    let examples = await source.read(order[0]);
    for (const [done, block] of order.entries()) {
      options.report?.(pass, done);
      const next = done + 1 < blockCount ? source.read(order[done + 1]) : examples;
      const [count, following] = await Promise.all([offer(block, examples), next]);
      taken += count;
      examples = following;
    }
    const unsolved = svms.filter(({ isSolved }) => !isSolved);
    if (taken + unsolved.length === 0) break;
    for (const svm of unsolved) svm.solve(capacity);
  }
  return weightsOf(svms);
}
