import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type { Pixels } from '@det/core';
import type { FieldOutputs } from '../fields/field.ts';

type Onnxruntime = typeof import('onnxruntime-node');

/** The outputs of an exported file. */
export interface Outputs
  extends Partial<Record<keyof FieldOutputs, { data: Float32Array; dims: readonly number[] }>> {
  boxes: { data: Float32Array };
  scores: { data: Float32Array };
  classes: { data: Int32Array };
}

export interface Session {
  run(pixels: Pixels, threshold: number): Promise<Outputs>;
  release(): Promise<void>;
}

export type Runtime = (file: Uint8Array, threads: number) => Promise<Session>;

/** The severity of errors, which leaves the runtime's hints out of the user's terminal. */
const errorsOnly = 3;

const sessionsOf =
  ({ InferenceSession, Tensor }: Onnxruntime): Runtime =>
  async (file, threads) => {
    const session = await InferenceSession.create(file, {
      intraOpNumThreads: threads,
      logSeverityLevel: errorsOnly,
    });
    return {
      async run({ data, width, height }, threshold) {
        const outputs: object = await session.run({
          image: new Tensor('uint8', data, [height, width, 3]),
          threshold: new Tensor('float32', [threshold], []),
        });
        return outputs as Outputs;
      },
      release: () => session.release(),
    };
  };

/** onnxruntime-node, from beside det or from the project in the working folder, or else why there is none. */
export function findRuntime(): Runtime | string {
  // It otherwise reports its use to its maker, from the moment that it loads.
  process.env.ORT_DISABLE_TELEMETRY ??= '1';
  for (const from of [import.meta.url, resolve('package.json')]) {
    try {
      return sessionsOf(createRequire(from)('onnxruntime-node'));
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code === 'MODULE_NOT_FOUND' && message.includes("'onnxruntime-node'")) continue;
      return `onnxruntime-node does not load: ${message.split('\n')[0]}`;
    }
  }
  return 'onnxruntime-node is not installed. Add it with `npm install --ignore-scripts onnxruntime-node`.';
}
