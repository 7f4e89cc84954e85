import { extname } from 'node:path';
import { DetError, parseOptions, readSafetensorsMetadata } from '@det/core';
import { sealed, writeFileAtomically } from '@det/core/internal';
import { advice, mention } from '@det/core/wording';
import type { Detector } from '../inference/detector.ts';
import { variationsOf } from '../inference/views/test-time.ts';
import { checkPath } from '../network/path-schema.ts';
import { checkExport, type ExportCheck } from './check.ts';
import { traceOnnx } from './graph.ts';
import { describeExport, type ExportMetadata } from './metadata.ts';
import { type ExportOptions, exportOptionsSchema } from './options.ts';
import { generatePictures, loadPicture } from './pictures.ts';

export interface ExportResult {
  /** The file's size. */
  bytes: number;
  metadata: ExportMetadata;
  check: ExportCheck;
}

/** Keeps a slip from replacing the weights, or any other file that is no export. */
async function checkDestination(file: string): Promise<void> {
  checkPath(file, 'exportOnnx');
  if (extname(file).toLowerCase() !== '.onnx') {
    throw new DetError('bad-option', `An export's name must end in .onnx, but is ${file}.`);
  }
  if (await readSafetensorsMetadata(file).catch(() => undefined)) {
    throw new DetError(
      'cannot-write',
      `${file} holds a model's weights, which the export would replace. Choose another name.`,
    );
  }
}

function checkFailure(file: string, cause: Error, hadPhotos: boolean, isRounded: boolean): Error {
  const sentence = cause.message.replace(/\.?\s*$/, '.');
  const message = `The export failed its check, so ${file} was not written: ${sentence}`;
  if (isRounded) {
    const photos = hadPhotos ? 'more photos' : 'photos, since generated pictures show no objects';
    const remedy = `Rounding the weights causes that. Check on ${photos}, or choose a wider ${mention('weightType')}.`;
    return new DetError('inaccurate', `${message} ${remedy}`, { cause, option: 'weightType' });
  }
  const remedy = hadPhotos
    ? 'A blank photo can cause that, since its scores tie. With any other, please report it.'
    : 'Please report it, with the version of onnxruntime-node.';
  return new DetError('unsupported', `${message} ${remedy}`, { cause });
}

export async function writeOnnx(
  detector: Detector,
  file: string,
  options: ExportOptions,
): Promise<ExportResult> {
  const { check: wanted, singlePass, ...choices } = parseOptions(exportOptionsSchema, options, 'exportOnnx');
  if (detector.network.proposals) {
    throw new DetError(
      'unsupported',
      `${detector.name} takes its regions from Selective Search, which ONNX cannot express. Faster R-CNN proposes its own, and can be exported.`,
    );
  }
  if (detector.network.cpuOnly)
    throw new DetError(
      'unsupported',
      `${detector.name} runs in a kernel that ONNX cannot express. Use its checkpoint, or train a network.`,
    );
  const { testTime } = detector.network;
  if (testTime && !singlePass && (testTime.vote || variationsOf(testTime).length > 1)) {
    throw new DetError(
      'bad-option',
      `${detector.name} detects in several passes, with box voting, and an ONNX file makes one, so it would find other boxes. To export that one pass, give ${advice('single-pass', '`singlePass: true`')}.`,
      { option: 'singlePass' },
    );
  }
  await checkDestination(file);
  const metadata = describeExport(detector, choices);
  const photos =
    typeof wanted === 'boolean'
      ? undefined
      : await Promise.all(wanted.map((photo) => loadPicture(photo, metadata.imageSize)));

  const { weightType, ...unrounded } = metadata;
  const verify = (bytes: Uint8Array, facts: ExportMetadata): Promise<ExportCheck> =>
    checkExport(bytes, detector, facts, photos ?? generatePictures(metadata)).catch((cause) =>
      Promise.reject(checkFailure(file, cause, photos !== undefined, facts.weightType !== undefined)),
    );

  const encode = await traceOnnx(detector.network, metadata);
  // The tolerance for rounded weights would hide a fault in the graph.
  if (wanted && weightType) await verify(await encode(), unrounded);
  const bytes = sealed(await encode(weightType), file);
  const check: ExportCheck = wanted
    ? await verify(bytes, metadata)
    : { checked: false, reason: 'the check was turned off.' };
  await writeFileAtomically(file, [bytes]);
  return { bytes: bytes.length, metadata, check };
}
