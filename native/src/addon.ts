import { loadAddon } from './load.ts';

export type DType = 'f32' | 'i32' | 'u8';
/** The 16-bit floats in which a GPU's program may keep intermediate values. */
export type HalfType = 'bf16' | 'f16';
export type TypedArray = Float32Array | Int32Array | Uint8Array;
export type Attributes = Readonly<Record<string, number | readonly number[]>>;

declare const kind: unique symbol;
export type NativeBuffer = { readonly [kind]: 'buffer' };
export type NativeProgram = { readonly [kind]: 'program' };

/** A buffer of its own, an offset in the shared arena, or an argument of the run. */
export type Place = { buffer: NativeBuffer } | { offset: number } | { argument: number; ragged?: boolean };

export interface Operand {
  dtype: DType | HalfType;
  shape: readonly number[];
  place: Place;
}

export interface KernelCall {
  kernel: string;
  inputs: readonly (Operand | undefined)[];
  outputs: readonly Operand[];
  attributes: Attributes;
}

/**
 * `write`, `read` and `run` take effect in the order of their calls, on a native thread. They borrow their
 * arrays until the promise settles.
 */
export interface Addon {
  /** The instruction sets that this processor runs, fastest first. */
  readonly cpuPaths: readonly string[];
  /** The elementwise kernel's operation names, by code, and its limits. */
  readonly elementwise: {
    readonly operations: readonly string[];
    /** The operations that a convolution's epilogue can apply, by its code for each. The first is 'none'. */
    readonly activations: readonly string[];
    readonly maxSteps: number;
    readonly maxViews: number;
    readonly maxResults: number;
  };
  /**
   * Zeroed memory that lasts as long as its handle or a program that uses it. Its values move between the host
   * and the GPU as programs need them.
   */
  createBuffer(bytes: number): NativeBuffer;
  write(buffer: NativeBuffer, from: TypedArray): Promise<void>;
  read(buffer: NativeBuffer, to: TypedArray): Promise<void>;
  createProgram(path: string, calls: readonly KernelCall[], results: readonly Operand[]): NativeProgram;
  /** These free the memory as soon as no program or queued work uses it, without waiting for the garbage collector. */
  releaseBuffer(buffer: NativeBuffer): void;
  releaseProgram(program: NativeProgram): void;
  /** `timings` receives each call's milliseconds. */
  run(
    program: NativeProgram,
    inputs: readonly TypedArray[],
    results: readonly TypedArray[],
    threads: number,
    timings?: Float64Array,
  ): Promise<void>;
  /** Like `run`, for a short program without arguments. It blocks until the queue is empty. */
  runBlocking(program: NativeProgram, results: readonly TypedArray[]): void;
  /**
   * Selective Search on packed RGB of at most 2²² pixels. `boxes` receives x1, y1, x2, y2 of each, best first,
   * and then −1s. Searches run beside the other calls, and several at once when `threads` is above 4.
   */
  selectiveSearch(
    pixels: Uint8Array,
    width: number,
    height: number,
    boxes: Int32Array,
    threads: number,
  ): Promise<void>;
  /**
   * Loads the CUDA plug-in, after which 'cuda' is a path too. It throws, with the remedy, if the driver or the
   * card is not usable. `localRank` picks among the visible cards. `identity` differs between any two cards.
   */
  loadCuda(file: string, localRank: number): { name: string; identity: string; kernels: string[] };
  /** Whether NVIDIA's driver, of any version, offers this process a card. It needs no plug-in. */
  driverSeesCard(): boolean;
  /**
   * Loads the MPI plug-in, and blocks until all ranks have. Programs may then hold all-reduces. `localSize` counts
   * this machine's ranks, and `cores` is this one's share of the cores that it may run on, or 0 if that is unknown.
   */
  joinRanks(file: string): { rank: number; size: number; localSize: number; cores: number };
  /** Fills `all` with each rank's `own`, which are equally long. Gathers keep their order, and run beside programs. */
  gather(own: TypedArray, all: TypedArray): Promise<void>;
  /** Makes the all-reduces and gathers of every rank fail from now on. */
  abandonRanks(): void;
  /** Blocks until all ranks leave, and ends MPI. If another still waits for this one, all fail instead. */
  leaveRanks(): void;
  planConvolution(
    path: string,
    geometry: Attributes,
  ): {
    algorithm: number;
    packedBytes: number;
    fusible: boolean;
    joinable: boolean;
    quantizedBytes: number;
    planarLanes: number;
    planarBytes: number;
  };
}

export const addon = loadAddon() as Addon;
