import { readFileSync } from 'node:fs';
import { DetError } from '../errors/error.ts';
import { abridged } from '../errors/show.ts';
import { explainRead, readCode } from './failure.ts';

/** The error for a text file that could not be read or decoded. */
export function unreadableText(file: string, cause: unknown): Error {
  if ((cause as NodeJS.ErrnoException).code === 'ERR_ENCODING_INVALID_ENCODED_DATA') {
    return new DetError('bad-file', `${file}: this is not UTF-8 text. Save it with the UTF-8 encoding.`, {
      cause,
    });
  }
  return new DetError(readCode(cause), `${abridged(String(file))}: cannot be read: ${explainRead(cause)}`, {
    cause,
  });
}

/** The error for a file that a parser of `syntax` refused. */
export function syntaxError(file: string, syntax: string, cause: unknown): Error {
  const [reason] = (cause as Error).message.split(/:?\n/);
  return new DetError(
    'bad-file',
    `${file}: this is not valid ${syntax} (${reason}). Repair it or export it again.`,
    {
      cause,
    },
  );
}

const utf8 = new TextDecoder('utf-8', { fatal: true });

/** A UTF-8 file's text, without its byte-order mark. */
export async function readText(file: string): Promise<string> {
  try {
    // Label files come by the hundred thousand, and the thread pool takes several times as long over each.
    return utf8.decode(readFileSync(file));
  } catch (cause) {
    throw unreadableText(file, cause);
  }
}

/** The lines that are not blank, trimmed, with their numbers from 1. */
export const splitLines = (whole: string): { text: string; line: number }[] =>
  whole
    .split(/\r*\n|\r/)
    .map((text, index) => ({ text: text.trim(), line: index + 1 }))
    .filter(({ text }) => text !== '');

/** As `splitLines`, of a UTF-8 file. */
export const readLines = async (file: string): Promise<ReturnType<typeof splitLines>> =>
  splitLines(await readText(file));
