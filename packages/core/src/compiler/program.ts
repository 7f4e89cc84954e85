import { addon, type DType, type NativeProgram, type Operand, type TypedArray } from '@det/native';
import { copy } from '../graph/elementwise.ts';
import { formatShape, sizeOf } from '../graph/shape.ts';
import { sourceOf, storageOf } from '../graph/sources.ts';
import { createArray, type Storage } from '../graph/storage.ts';
import type { Tensor } from '../graph/tensor.ts';
import type { Updates } from '../graph/trace.ts';
import { holderOf } from '../graph/view.ts';
import { absorb } from './absorb.ts';
import { joinBlocks } from './blocks.ts';
import { type Cost, costOf } from './cost.ts';
import { type Derived, expandFormulas, hoist } from './hoist.ts';
import { skipJoins } from './joins.ts';
import { lower } from './lower.ts';
import { type Layout, planMemory } from './memory.ts';
import { checkMemory } from './memory-limit.ts';
import { chooseNarrowValues } from './narrow.ts';
import { chooseNumerics, Float16Overflow, type Numerics, type Usage } from './numerics.ts';
import { pairSums } from './pair-sums.ts';
import { usePlanarLayers } from './planar.ts';
import { hasQuantizedLayers, quantizeLayers } from './quantize.ts';
import { schedule } from './schedule.ts';
import { simplify } from './simplify.ts';
import type { Target } from './target.ts';
import { cutTraffic } from './traffic.ts';

/** One kernel call of a program, with its time on one run. */
export interface Timing extends Cost {
  kernel: string;
  /** The operands' shapes. */
  shapes: string;
  milliseconds: number;
}

/** Names the type of a feature map that is not float32. A planar map's words are i32. */
function formatOperand({ dtype, shape }: Operand): string {
  const isNarrow = dtype.endsWith('16') || (dtype !== 'f32' && shape.length > (dtype === 'u8' ? 1 : 3));
  return (isNarrow ? dtype : '') + formatShape(shape);
}

const optimise = (simplified: readonly Tensor[], target: Target, numerics: Numerics): Tensor[] =>
  lower(absorb(cutTraffic(pairSums(simplified), target), target), target, numerics);

/** The kernels that store maps in 8 or 16 bits on a CPU have no gradients. */
const forInference = (roots: Tensor[]): Tensor[] =>
  skipJoins(
    hasQuantizedLayers(roots) ? quantizeLayers(joinBlocks(roots)) : joinBlocks(usePlanarLayers(roots)),
  );

function layOut(
  results: readonly Tensor[],
  updates: Updates,
  target: Target,
  { half, alarm }: Numerics,
): Layout {
  const roots = [...results, ...updates.values()];
  const instructions = schedule(roots);
  const narrow = half && chooseNarrowValues(roots, instructions);
  return planMemory(instructions, alarm ? [...results, alarm] : results, updates, {
    typeOf: (holder) => (half && narrow?.has(holder) ? half : holder.dtype),
    isConcurrent: target.device === 'cuda',
  });
}

/** A graph, compiled for fixed shapes. */
export class Program {
  readonly #target: Target;
  readonly #numerics: Numerics;
  readonly #layout: Layout;
  readonly #native: NativeProgram;
  readonly #changed: Storage[];
  readonly #derived: readonly Derived[];

  /** For a single run, where keeping derived values would gain nothing. */
  static once(results: readonly Tensor[], target: Target, usage: Usage = {}): Program {
    // Nothing would run it again after an overflow.
    const numerics = chooseNumerics(results, target, { ...usage, half: usage.half ?? 'bf16' }, false);
    return new Program(
      joinBlocks(optimise(simplify(results), target, numerics)),
      new Map(),
      [],
      target,
      numerics,
    );
  }

  static compile(results: readonly Tensor[], updates: Updates, target: Target, usage: Usage = {}): Program {
    const given = [...results, ...updates.values()];
    const numerics = chooseNumerics(given, target, usage, updates.size > 0);
    const optimised = optimise(simplify(given, updates.size === 0), target, numerics);
    const lowered = usage.training || updates.size > 0 ? joinBlocks(optimised) : forInference(optimised);
    const { roots, derived } = hoist(lowered, new Set(updates.keys()), target.path);
    // A value that is only passed on gets memory of its own, since its source may be about to change.
    const owned = roots.map((root) => (updates.size > 0 && sourceOf(holderOf(root)) ? copy(root) : root));
    const values = new Map(
      [...updates.keys()].map((variable, index) => [variable, owned[results.length + index]]),
    );
    return new Program(owned.slice(0, results.length), values, derived, target, numerics);
  }

  private constructor(
    results: readonly Tensor[],
    updates: Updates,
    derived: readonly Derived[],
    target: Target,
    numerics: Numerics,
  ) {
    this.#target = target;
    this.#numerics = numerics;
    this.#derived = derived;
    this.#changed = [...updates.keys()].map((variable) => storageOf(variable) as Storage);
    this.#layout = layOut(results, updates, target, numerics);
    checkMemory(this.#layout.arenaBytes, target);
    this.#native = addon.createProgram(target.path, this.#layout.calls, this.#layout.results);
  }

  /** The memory that intermediate values need. All programs share one arena. */
  get arenaBytes(): number {
    return this.#layout.arenaBytes;
  }

  /**
   * Queues a run at once, so runs take effect in the order of their calls. It borrows `inputs`.
   *
   * @throws `Float16Overflow`, after which the program is of no more use.
   */
  async run(inputs: readonly TypedArray[], timings?: Float64Array): Promise<TypedArray[]> {
    const results = this.#createResults();
    const refreshed = this.#refresh();
    for (const storage of this.#changed) storage.markChanged();
    await Promise.all([refreshed, addon.run(this.#native, inputs, results, this.#target.threads, timings)]);
    return this.#withoutAlarm(results);
  }

  /** Frees the program, and what it derived from weights that have been released. Queued runs still finish. */
  release(): void {
    addon.releaseProgram(this.#native);
    for (const derived of this.#derived) derived.releaseIfOrphaned();
  }

  /** For a short program from `once`, where nothing can be awaited. */
  runBlocking(): TypedArray[] {
    const results = this.#createResults();
    addon.runBlocking(this.#native, results);
    return this.#withoutAlarm(results);
  }

  /** Runs once and times each kernel call. */
  async profile(inputs: readonly TypedArray[]): Promise<Timing[]> {
    const timings = new Float64Array(this.#layout.calls.length);
    await this.run(inputs, timings);
    return this.#describe().map((call, index) => ({
      ...call,
      ...costOf(this.#layout.calls[index]),
      milliseconds: timings[index],
    }));
  }

  /** The kernel calls, one a line. */
  toString(): string {
    return this.#describe()
      .map(({ kernel, shapes }) => `${kernel} ${shapes}`)
      .join('\n');
  }

  #createResults(): TypedArray[] {
    return this.#layout.results.map(({ dtype, shape }) => createArray(dtype as DType, sizeOf(shape)));
  }

  #withoutAlarm(results: TypedArray[]): TypedArray[] {
    if (this.#numerics.alarm && results.pop()?.[0])
      throw new Float16Overflow("A value is past float16's range.");
    return results;
  }

  #describe(): Pick<Timing, 'kernel' | 'shapes'>[] {
    return this.#layout.calls.map(({ kernel, inputs, outputs }) => ({
      kernel,
      shapes: [inputs, outputs]
        .map((list) => list.map((operand) => (operand ? formatOperand(operand) : '-')).join(' '))
        .join(' → '),
    }));
  }

  /** Computes the derived values whose sources have changed. */
  async #refresh(): Promise<void> {
    const stale = this.#derived.filter(({ computedAt, version }) => computedAt !== version);
    if (stale.length === 0) return;
    const values = expandFormulas(stale.map(({ expression }) => expression));
    const program = new Program(
      [],
      new Map(stale.map(({ stored }, index) => [stored, values[index]])),
      [],
      this.#target,
      // Its convolutions hold the alarm, which this program's run reports.
      { ...this.#numerics, alarm: undefined },
    );
    for (const value of stale) value.computedAt = value.version;
    const run = program.run([]);
    // Until it was collected, it would keep its sources from being freed.
    program.release();
    await run.catch((error: unknown) => {
      for (const value of stale) value.computedAt = undefined;
      throw error;
    });
  }
}
