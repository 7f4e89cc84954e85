import { readOnnxMetadata } from '@det/core/onnx/metadata';
import { DetError } from '@det/core/portable';
import type { ExportMetadata } from '../export/metadata.ts';

/** An exported file's address, or its bytes. */
export type OnnxSource = string | URL | Blob | ArrayBuffer | Uint8Array;

async function download(address: string | URL): Promise<ArrayBuffer> {
  try {
    const response = await fetch(address);
    if (!response.ok) throw new Error(`the server answered ${response.status}`);
    return await response.arrayBuffer();
  } catch (cause) {
    const remedy = 'Check the address, and that its server allows this origin.';
    throw new DetError('download-failed', `Cannot fetch ${address}: ${(cause as Error).message}. ${remedy}`, {
      cause,
    });
  }
}

function metadataOf(bytes: Uint8Array): ExportMetadata {
  const entries = [...readOnnxMetadata(bytes)];
  const metadata = Object.fromEntries(entries.map(([key, text]) => [key, JSON.parse(text)]));
  if (!(Array.isArray(metadata.classes) && metadata.preprocessing))
    throw new Error("It lacks det's metadata.");
  return metadata as ExportMetadata;
}

/** The bytes of an exported file, and what it says of itself. */
export async function readExport(
  source: OnnxSource,
): Promise<{ bytes: Uint8Array; metadata: ExportMetadata }> {
  const isAddress = typeof source === 'string' || source instanceof URL;
  const held = isAddress ? await download(source) : source;
  const bytes = new Uint8Array(held instanceof Blob ? await held.arrayBuffer() : held);
  try {
    return { bytes, metadata: metadataOf(bytes) };
  } catch (cause) {
    const message = `${isAddress ? source : 'The model'} is not a whole ONNX file from det. Write one with det's export.`;
    throw new DetError('bad-file', message, { cause });
  }
}
