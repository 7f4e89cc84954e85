import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';

export const chromiumPrograms = ['chromium', 'chromium-browser', 'google-chrome'];

/** Chromium's flags for WebGPU on SwiftShader, which is a GPU in software. */
export const softwareGpuFlags = [
  '--disable-quic',
  '--enable-unsafe-webgpu',
  '--use-webgpu-adapter=swiftshader',
];

/**
 * The path of the first of `names` on PATH.
 * @param {readonly string[]} names
 */
export const findProgram = (names) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .flatMap((folder) => names.map((name) => join(folder, name)))
    .find((path) => existsSync(path));
