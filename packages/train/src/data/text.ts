import { createReadStream } from 'node:fs';
import { open } from 'node:fs/promises';
import { readText, unreadableText } from '@det/core';

export { readLines, readText } from '@det/core';

const HEAD_BYTES = 65_536;

/** The error for a file that a parser of `syntax` refused. */
export function syntaxError(file: string, syntax: string, cause: unknown): Error {
  const [reason] = (cause as Error).message.split(/:?\n/);
  return new Error(`${file}: this is not valid ${syntax} (${reason}). Repair it or export it again.`, {
    cause,
  });
}

/** The same text as `readText` gives, in pieces. */
export async function* streamText(file: string): AsyncGenerator<string> {
  const decoder = new TextDecoder('utf-8', { fatal: true });
  try {
    for await (const chunk of createReadStream(file)) yield decoder.decode(chunk, { stream: true });
  } catch (cause) {
    throw unreadableText(file, cause);
  }
}

/** Reads a file through a parser of `syntax`, and names the file when the parser refuses it. */
export async function parseFile(file: string, syntax: string, parse: (text: string) => unknown) {
  const text = await readText(file);
  try {
    return parse(text);
  } catch (cause) {
    throw syntaxError(file, syntax, cause);
  }
}

/** Whether the ASCII characters at the start of a file match a pattern; for telling what a file is for. */
export async function startMatches(file: string, pattern: RegExp): Promise<boolean> {
  try {
    const handle = await open(file);
    const { buffer, bytesRead } = await handle.read(Buffer.alloc(HEAD_BYTES)).finally(() => handle.close());
    return pattern.test(buffer.toString('latin1', 0, bytesRead).replace(/[^\t-~]/g, ''));
  } catch (cause) {
    throw unreadableText(file, cause);
  }
}

/** Whether `startMatches` holds for any of the files. It stops at the first. */
export async function anyStartMatches(files: readonly string[], pattern: RegExp): Promise<boolean> {
  for (const file of files) if (await startMatches(file, pattern)) return true;
  return false;
}
