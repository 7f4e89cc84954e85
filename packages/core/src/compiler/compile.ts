import type { TypedArray } from '@det/native';
import { LRUCache } from 'lru-cache';
import { watchQuantization } from '../graph/quantization.ts';
import type { Shape } from '../graph/shape.ts';
import { argument, checkLength, dtypeOf } from '../graph/sources.ts';
import { evaluateWith, type Tensor } from '../graph/tensor.ts';
import { trace } from '../graph/trace.ts';
import { Float16Overflow, type Usage } from './numerics.ts';
import { Program, type Timing } from './program.ts';
import { type EngineOptions, resolveTarget } from './target.ts';

/** Values in JavaScript's memory, in row-major order. */
export interface HostTensor {
  readonly shape: Shape;
  readonly data: TypedArray;
}

/**
 * Bytes whose length may change from call to call without a new compilation. They are not copied, so leave
 * them unchanged until the call resolves.
 */
export interface Ragged {
  readonly bytes: Uint8Array;
}

type Argument = HostTensor | Ragged;
type Tensors = Record<string, Tensor | Tensor[]>;

export type Arguments<Inputs> = {
  [Name in keyof Inputs]: Inputs[Name] extends Tensor[] ? Argument[] : Argument;
};
export type Results<Outputs> = { [Name in keyof Outputs]: HostTensor };

export interface CompileOptions extends EngineOptions {
  /** Whether layers behave as in training. */
  training?: boolean;
}

export interface Compiled<Inputs, Outputs, Settings> {
  (inputs: Arguments<Inputs>, settings: Settings): Promise<Results<Outputs>>;
  /** The program that such a call would run. */
  program(inputs: Arguments<Inputs>, settings: Settings): Program;
  /** Runs once and times each kernel call. */
  profile(inputs: Arguments<Inputs>, settings: Settings): Promise<Timing[]>;
  /** Frees its programs at once. A later call compiles again. */
  release(): void;
}

interface Entry {
  program: Program;
  outputs: [name: string, shape: Shape][];
  isCurrent(): boolean;
}

const cachedPrograms = 64;

function mapArguments<T>(
  inputs: object,
  convert: (value: Argument, name: string) => T,
): Record<string, T | T[]> {
  const entries = Object.entries(inputs as Record<string, Argument | Argument[]>);
  return Object.fromEntries(
    entries.map(([name, value]) => [
      name,
      Array.isArray(value) ? value.map((item) => convert(item, name)) : convert(value, name),
    ]),
  );
}

function typeOf(value: Argument, name: string) {
  if ('bytes' in value) return { shape: [0], dtype: 'u8', ragged: true } as const;
  checkLength(`input '${name}'`, value.data, value.shape);
  return { shape: [...value.shape], dtype: dtypeOf(value.data), ragged: false };
}

const arraysOf = (inputs: object): TypedArray[] =>
  Object.values(
    mapArguments(inputs, (value) =>
      'bytes' in value ? value.bytes : Uint8Array.prototype.slice.call(value.data),
    ),
  ).flat();

/**
 * Turns a function of tensors into one that takes and gives arrays, and runs as one native program off the main
 * thread. `build` is traced again for each new combination of input shapes and `settings`, which is plain JSON.
 *
 * @example
 * const norm = compile(({ x }: { x: Tensor }) => ({ length: x.square().sum().sqrt() }));
 * const { length } = await norm({ x: { shape: [2], data: Float32Array.of(3, 4) } });
 */
export function compile<Inputs extends Tensors, Outputs extends Record<string, Tensor>, Settings = void>(
  build: (inputs: Inputs, settings: Settings) => Outputs,
  { training = false, ...engine }: CompileOptions = {},
): Compiled<Inputs, Outputs, Settings> {
  const target = resolveTarget(engine);
  const cache = new LRUCache<string, Entry>({ max: cachedPrograms });

  const usage: Usage = { training };

  function find(inputs: Arguments<Inputs>, settings: Settings) {
    const key = JSON.stringify([mapArguments(inputs, typeOf), settings]);
    let entry = cache.get(key);
    if (!entry?.isCurrent()) {
      let position = 0;
      const tensors = mapArguments(inputs, (value, name) => argument(position++, typeOf(value, name)));
      const { result, updates } = trace(training, () => build(tensors as Inputs, settings));
      entry = {
        program: Program.compile(Object.values(result), updates, target, usage),
        outputs: Object.entries(result).map(([name, { shape }]) => [name, shape]),
        isCurrent: watchQuantization(training ? [] : Object.values(result)),
      };
      cache.set(key, entry);
    }
    return entry;
  }

  /** After an overflow of float16, this call and all later ones use bfloat16, which has float32's range. */
  async function withProgram<Result>(
    inputs: Arguments<Inputs>,
    settings: Settings,
    use: (entry: Entry, arrays: TypedArray[]) => Promise<Result>,
  ): Promise<Result> {
    const [entry, arrays] = [find(inputs, settings), arraysOf(inputs)];
    try {
      return await use(entry, arrays);
    } catch (error) {
      if (!(error instanceof Float16Overflow)) throw error;
      if (!usage.half) cache.clear();
      usage.half = 'bf16';
      return use(find(inputs, settings), arrays);
    }
  }

  const call = (inputs: Arguments<Inputs>, settings: Settings): Promise<Results<Outputs>> =>
    withProgram(inputs, settings, async ({ program, outputs }, arrays) => {
      const results = await program.run(arrays);
      return Object.fromEntries(
        outputs.map(([name, shape], index) => [name, { shape, data: results[index] }]),
      ) as Results<Outputs>;
    });

  return Object.assign(call, {
    release(): void {
      for (const { program } of cache.values()) program.release();
      cache.clear();
    },
    program: (inputs: Arguments<Inputs>, settings: Settings) => find(inputs, settings).program,
    profile: (inputs: Arguments<Inputs>, settings: Settings) =>
      withProgram(inputs, settings, ({ program }, arrays) => program.profile(arrays)),
  });
}

/** Computes several tensors in one run, in true float32 unless `options` say otherwise. */
export async function evaluateTensors(
  tensors: readonly Tensor[],
  options: EngineOptions = {},
): Promise<TypedArray[]> {
  return Program.once(tensors, resolveTarget({ precision: 'f32', ...options })).run([]);
}

evaluateWith(async (tensor) => (await evaluateTensors([tensor]))[0]);
