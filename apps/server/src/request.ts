import { parseOptions } from '@det/core';
import { hasRasterSignature, imageFormats } from '@det/core/internal';
import { getMultipartBoundary, parseMultipart } from '@remix-run/multipart-parser';
import type { z } from 'zod';
import { Refusal } from './refusal.ts';
import { requestOptionsSchema } from './schemas.ts';

type Field = [name: string, value: string];

const maxParts = 16;
const longestField = 1000;

const remedy =
  "Send the file's bytes as the body (curl --data-binary @photo.jpg) or in a form (curl -F image=@photo.jpg).";

/** The options in a request's query and form. */
export function readOptions(fields: readonly Field[]): z.output<typeof requestOptionsSchema> {
  const options = Object.fromEntries(fields);
  if (Object.keys(options).length < fields.length) {
    throw new Refusal('bad-request', 'An option is given twice. Give it once, in the query or in the form.');
  }
  try {
    return parseOptions(requestOptionsSchema, options, 'detect');
  } catch (error) {
    throw new Refusal('bad-request', (error as Error).message);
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
