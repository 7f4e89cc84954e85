import type { Detector } from '../inference/detector.ts';
import type { ExportOptions } from './options.ts';
import type { ExportResult } from './write.ts';

export type { ExportCheck } from './check.ts';
export type { ExportMetadata } from './metadata.ts';
export type { ExportOptions, ExportResult };

/**
 * Writes an ONNX file that takes an `image`, u8 [height, width, 3], and a scalar `threshold`. It gives `boxes` [n, 4] in
 * the image's pixels, `scores` [n], `classes` i32 [n] and any `masks` [n, M, M], best first.
 *
 * Where onnxruntime-node is installed, the file is first checked against the detector in float32. If they disagree,
 * this throws and writes nothing. The result's `check` says whether it could check.
 *
 * @example
 * const { check } = await exportOnnx(detector, 'model.onnx', { check: ['photo.jpg'] });
 */
export async function exportOnnx(
  detector: Detector,
  file: string,
  options: ExportOptions = {},
): Promise<ExportResult> {
  // A program that only detects loads none of this.
  return (await import('./write.ts')).writeOnnx(detector, file, options);
}
