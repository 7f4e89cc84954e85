import { DetError, type ImageSize, parseOptions } from '@det/core/portable';
import pLimit from 'p-limit';
import { z } from 'zod';
import type { ExportMetadata } from '../export/metadata.ts';
import { type OnnxRuntime, openSession } from '../export/session.ts';
import type { DetectionResult } from '../inference/detections.ts';
import { Lifetime } from '../inference/lifetime.ts';
import { type OnnxSource, readExport } from './file.ts';
import { type BrowserImage, decode } from './pixels.ts';

const loadSchema = z.looseObject({
  /** The module of onnxruntime-web, in the build that the page has chosen. */
  runtime: z.custom<OnnxRuntime>((value) => Object(value).InferenceSession, "onnxruntime-web's module"),
});

const detectSchema = z.object({
  /** Detections score above this. By default, the detector's `threshold`. */
  threshold: z.number().min(0).max(1).optional(),
});

/** All but `runtime` go to onnxruntime's `InferenceSession.create`, as `executionProviders` does. */
export type OnnxOptions = z.input<typeof loadSchema>;

export interface OnnxDetector {
  readonly classes: readonly string[];
  /** The default of `detect`, which the file stores. */
  readonly threshold: number;
  readonly metadata: ExportMetadata;
  /** Finds the objects in an image, as `Detector.detect` does. Any number of calls may wait at once. */
  detect(image: BrowserImage, options?: z.input<typeof detectSchema>): Promise<DetectionResult>;
  /** Frees the runtime's memory, once the calls that have begun are finished. Later calls are refused. */
  dispose(): void;
}

/** onnxruntime-web's WebGPU builds fail if a call starts while another waits for the GPU, even in another session. */
const inTurn = pLimit(1);

function checkSize({ width, height }: ImageSize, { imageSize: only }: ExportMetadata): void {
  if (!only || (only.width === width && only.height === height)) return;
  throw new DetError(
    'bad-image',
    `This file takes only images of ${only.width}×${only.height}, not ${width}×${height}. Resize the image, or export for any size.`,
  );
}

/**
 * Loads a file that det exported into onnxruntime-web.
 *
 * @example
 * import * as runtime from 'onnxruntime-web/webgpu';
 * const detector = await loadOnnxDetector('pets.onnx', { runtime, executionProviders: ['webgpu', 'wasm'] });
 * const { detections } = await detector.detect(video);
 */
export async function loadOnnxDetector(source: OnnxSource, options: OnnxOptions): Promise<OnnxDetector> {
  const { runtime, ...settings } = parseOptions(loadSchema, options, 'loadOnnxDetector');
  const { bytes, metadata } = await readExport(source);
  const session = await inTurn(openSession, runtime, bytes, metadata, settings);
  const lifetime = new Lifetime('The detector', () => void inTurn(session.release));
  const detect: OnnxDetector['detect'] = async (image, own = {}) => {
    const { threshold = metadata.threshold } = parseOptions(detectSchema, own, 'detect');
    // A blob cannot change, so it waits for its turn in its small, encoded form.
    const snapshot = image instanceof Blob ? undefined : await decode(image, metadata);
    return inTurn(async () => {
      const { pixels, ...size } = snapshot ?? (await decode(image, metadata));
      checkSize(size, metadata);
      return { ...size, detections: await session.run(pixels, threshold, size) };
    });
  };
  return {
    classes: metadata.classes,
    threshold: metadata.threshold,
    metadata,
    detect: (image, own) => lifetime.use(() => detect(image, own)),
    dispose: () => lifetime.close(),
  };
}
