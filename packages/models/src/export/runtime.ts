import { createRequire } from 'node:module';
import { resolve } from 'node:path';
import type { OnnxRuntime } from './session.ts';

/** onnxruntime-node, from beside det or from the project in the working folder, or else why there is none. */
export function findRuntime(): OnnxRuntime | string {
  // It otherwise reports its use to its maker, from the moment that it loads.
  process.env.ORT_DISABLE_TELEMETRY ??= '1';
  for (const from of [import.meta.url, resolve('package.json')]) {
    try {
      return createRequire(from)('onnxruntime-node');
    } catch (error) {
      const { code, message } = error as NodeJS.ErrnoException;
      if (code === 'MODULE_NOT_FOUND' && message.includes("'onnxruntime-node'")) continue;
      return `onnxruntime-node does not load: ${message.split('\n')[0]}`;
    }
  }
  return 'onnxruntime-node is not installed. Add it with `npm install --ignore-scripts onnxruntime-node`.';
}
