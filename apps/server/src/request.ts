import { DetError, parseOptions } from '@det/core';
import { groupBy, hasRasterSignature, imageFormats } from '@det/core/internal';
import type { DetectOptions, Detector } from '@det/models';
import { parseClassThresholds } from '@det/models/internal';
import { getMultipartBoundary, parseMultipart } from '@remix-run/multipart-parser';
import { Refusal } from './refusal.ts';
import { listOptions, requestOptionsSchema } from './schemas.ts';

type Field = [name: string, value: string];

const maxParts = 16;
const longestField = 1000;

const remedy =
  "Send the file's bytes as the body (curl --data-binary @photo.jpg) or in a form (curl -F image=@photo.jpg).";

function parseFields(fields: readonly Field[]) {
  const entries = [...groupBy(fields, ([name]) => name)].map(([name, given]) => {
    if (listOptions.includes(name)) return [name, given.map(([, value]) => value)];
    if (given.length === 1) return given[0];
    throw new Refusal('bad-request', 'An option is given twice. Give it once, in the query or in the form.');
  });
  return parseOptions(requestOptionsSchema, Object.fromEntries(entries), 'detect');
}

/** The server's `own` options, as a request's query and form change them. A request cannot widen the server's classes. */
export async function readOptions(
  fields: readonly Field[],
  detector: Detector,
  own: DetectOptions,
): Promise<{ options: DetectOptions; preview?: boolean }> {
  try {
    const asked = parseFields(fields);
    const { threshold = own.threshold, class: classes = own.classes, agnosticNms = own.agnosticNms } = asked;
    const withheld = asked.class?.find((name) => own.classes?.includes(name) === false);
    if (withheld !== undefined)
      throw new Refusal('bad-request', `This server finds only these classes: ${own.classes?.join(', ')}.`);
    const classThresholds = {
      ...own.classThresholds,
      ...parseClassThresholds(asked.classThreshold, 'classThreshold'),
    };
    const options = { ...own, threshold, classes, classThresholds, agnosticNms };
    // With no image, this checks the names alone.
    if (asked.class || asked.classThreshold) await detector.detect([], options);
    return { options, preview: asked.preview };
  } catch (error) {
    const isBadOption = error instanceof DetError && error.code === 'bad-option';
    throw isBadOption ? new Refusal('bad-request', error.message) : error;
  }
}

/** `Response.formData` would refuse the unquoted names that .NET sends, and has no limit on parts. */
function readForm(body: Uint8Array, contentType: string): { files: Uint8Array[]; fields: Field[] } {
  const files: Uint8Array[] = [];
  const fields: Field[] = [];
  try {
    const boundary = getMultipartBoundary(contentType) ?? '';
    for (const part of parseMultipart(body, { boundary, maxParts, maxFileSize: Infinity })) {
      const bytes = part.content.length === 1 ? part.content[0] : part.bytes;
      // A photo's headers are never read, so its name may be missing or in any encoding.
      if (hasRasterSignature(bytes) || part.filename) files.push(bytes);
      else fields.push([part.name ?? '', Buffer.from(bytes.subarray(0, longestField)).toString()]);
    }
  } catch {
    throw new Refusal(
      'bad-request',
      `The form is cut short, has over ${maxParts} parts or lacks the boundary of its Content-Type. Let your client set that header.`,
    );
  }
  return { files, fields };
}

/** The encoded image in a body, and the other fields if it is a form. A photo is known by its bytes alone. */
export function readBody(body: Uint8Array, contentType = ''): { image: Uint8Array; fields: Field[] } {
  const isForm = /^multipart\/form-data/i.test(contentType) && !hasRasterSignature(body);
  const { files, fields } = isForm ? readForm(body, contentType) : { files: [body], fields: [] };
  if (files.length > 1) {
    throw new Refusal(
      'bad-request',
      `The form has ${files.length} files. Send a request for each, all at once.`,
    );
  }
  const [image] = files;
  if (!image) throw new Refusal('bad-request', `The form has no file. ${remedy}`);
  if (image.length === 0) throw new Refusal('bad-request', `The upload is empty. ${remedy}`);
  if (hasRasterSignature(image)) return { image, fields };
  const advice = isForm ? 'Convert it to one.' : `Paths, URLs and base64 are not read. ${remedy}`;
  throw new Refusal('not-an-image', `The upload is not a ${imageFormats} image. ${advice}`);
}
