import { DetError, parseOptions } from '@det/core';
import { syntaxError } from '@det/core/internal';
import { z } from 'zod';
import { streamText } from './text.ts';

/** Characters. An entry is parsed whole, so one that never closes must not swallow a large file. */
const LONGEST_ENTRY = 2 ** 27;

const [QUOTE, BACKSLASH, COMMA, NEWLINE, OPEN_LIST, CLOSE_LIST, OPEN_OBJECT, CLOSE_OBJECT] = [
  ...'"\\,\n[]{}',
].map((character) => character.charCodeAt(0));

/** Entries that follow each other in one of the lists of a file's top-level object. */
export interface Entries {
  list: string;
  values: unknown[];
}

function hasStrayCharacter(text: string): boolean {
  try {
    JSON.parse(text);
    return false;
  } catch (error) {
    return (error as Error).message.startsWith('Unexpected token');
  }
}

/** V8 gives a syntax error's position, or else quotes its character with up to ten on each side. */
function positionOf(message: string, text: string): number {
  const position = /at position (\d+)/.exec(message)?.[1];
  if (position) return Number(position);
  const [, isCut, quoted] =
    /^Unexpected token '.+?', (\.\.\.)?"(.*)"(?:\.\.\.)? is not valid JSON$/s.exec(message) ?? [];
  if (!quoted) return text.trimEnd().length;
  if (isCut) return text.indexOf(quoted) + 10;
  // The quote starts with the text, so its shortest refused part ends in the character.
  return quoted.split('').findIndex((_, at) => hasStrayCharacter(quoted.slice(0, at + 1)));
}

/** Characters. In a longer line, such as a whole file on one, an error also quotes the text before its place. */
const SHORT_LINE = 200;

/** `linesBefore` gives the lines of the file that come before a position in `text`, but are not in it. */
function parseAt(file: string, text: string, linesBefore: (position: number) => number): unknown {
  try {
    return JSON.parse(text);
  } catch (cause) {
    const { message } = cause as Error;
    const position = positionOf(message, text);
    const lines = text.slice(0, position).split('\n');
    const before = lines[lines.length - 1];
    const near = before.length > SHORT_LINE ? ` after \`${before.slice(-40)}\`` : '';
    const reason = message
      .replace(/(( in JSON)? at position \d.*| is not valid JSON)$/s, '')
      .replace(/\s+/g, ' ');
    const where = `${near} in line ${linesBefore(position) + lines.length}`;
    throw syntaxError(file, 'JSON', new Error(reason + where, { cause }));
  }
}

/** Parses JSON from `file`, in which the text starts on `firstLine`. An error names its line. */
export const parseJson = (file: string, text: string, firstLine = 1): unknown =>
  parseAt(file, text, () => firstLine - 1);

/** Checks an entry of a list. Wording an error slows zod down, so it is asked for only after a failure. */
export function parseEntry<Entry>(schema: z.ZodType<Entry>, value: unknown, where: () => string): Entry {
  return (
    schema.safeParse(value).data ?? parseOptions(z.object({ entry: schema }), { entry: value }, where()).entry
  );
}

/**
 * Finds where the lists in a top-level object can be cut between entries. `JSON.parse` reads and checks the pieces,
 * ten times as fast as a streaming parser in JavaScript does.
 */
class ListCutter {
  readonly #file: string;
  #depth = 0;
  #inString = false;
  /** Where the scan goes on in the next text: 1 when a backslash ended the last. */
  #resume = 0;
  #line = 1;
  /** The text outside the lists, in which each of them is empty. */
  #frame = '';
  /** Where in the frame each list ends, and on which line of the file. */
  readonly #listEnds: { position: number; line: number }[] = [];
  /** The list that the scan is in, with its text since the last cut. */
  #open?: { list: string; text: string; line: number; wasCut: boolean };

  constructor(file: string) {
    this.#file = file;
  }

  #keep(text: string): void {
    if (this.#open) this.#open.text += text;
    else this.#frame += text;
    if ((this.#open?.text ?? this.#frame).length <= LONGEST_ENTRY) return;
    throw new DetError(
      'bad-file',
      `${this.#file}: the entry from line ${this.#open?.line ?? 1} on is over the limit of ` +
        `${LONGEST_ENTRY / 2 ** 20} MB. Look there for a missing quote or bracket.`,
    );
  }

  /** Parses the open list's text. A 0 stands in on the side of each cut, so that a stray comma is an error. */
  #take(isLast: boolean, line: number): Entries[] {
    if (!this.#open) return [];
    const { list, text, wasCut } = this.#open;
    const json = `[${wasCut ? '0,' : ''}${text}${isLast ? '' : ',0'}]`;
    const values = parseJson(this.#file, json, this.#open.line) as unknown[];
    this.#open = isLast ? undefined : { list, text: '', line, wasCut: true };
    return [{ list, values: values.slice(wasCut ? 1 : 0, isLast ? undefined : -1) }];
  }

  /** The entries that `text` completes. */
  write(text: string): Entries[] {
    const found: Entries[] = [];
    let [depth, inString, line] = [this.#depth, this.#inString, this.#line];
    let [kept, comma, commaLine] = [0, -1, 0];
    let at = this.#resume;
    for (; at < text.length; at++) {
      const code = text.charCodeAt(at);
      if (inString) {
        if (code === BACKSLASH) at++;
        else if (code === QUOTE) inString = false;
      } else if (code === COMMA) {
        if (depth === 2 && this.#open) [comma, commaLine] = [at, line];
      } else if (code === QUOTE) inString = true;
      else if (code === NEWLINE) line++;
      else if (code === OPEN_LIST || code === OPEN_OBJECT) {
        if (++depth !== 2 || code !== OPEN_LIST) continue;
        const before = text.slice(kept, at + 1);
        kept = at + 1;
        this.#keep(before);
        const list = /"(\w+)"\s*:\s*\[$/.exec(this.#frame.slice(-256))?.[1] ?? '';
        this.#open = { list, text: '', line, wasCut: false };
      } else if ((code === CLOSE_LIST || code === CLOSE_OBJECT) && --depth === 1 && this.#open) {
        this.#keep(text.slice(kept, at));
        [kept, comma] = [at, -1];
        found.push(...this.#take(true, line));
        this.#listEnds.push({ position: this.#frame.length, line });
      }
    }
    if (comma >= 0) {
      this.#keep(text.slice(kept, comma));
      kept = comma + 1;
      found.push(...this.#take(false, commaLine));
    }
    this.#keep(text.slice(kept));
    [this.#depth, this.#inString, this.#line, this.#resume] = [depth, inString, line, at - text.length];
    return found;
  }

  end(): void {
    if (this.#depth > 0) {
      const where = this.#open
        ? `, or a quote or bracket from line ${this.#open.line} on is not closed`
        : ` in line ${this.#line}, or a quote or bracket is not closed`;
      throw syntaxError(this.#file, 'JSON', new Error(`it ends too early${where}`));
    }
    parseAt(this.#file, this.#frame, (position) => {
      const last = this.#listEnds.findLast((end) => end.position <= position);
      return last ? last.line - this.#frame.slice(0, last.position).split('\n').length : 0;
    });
  }
}

/** Streams the entries of the lists in a JSON file's top-level object. The file may be larger than a string can be. */
export async function* streamLists(
  file: string,
  pieces: Iterable<string> | AsyncIterable<string> = streamText(file),
): AsyncGenerator<Entries> {
  const cutter = new ListCutter(file);
  for await (const text of pieces) yield* cutter.write(text);
  cutter.end();
}

/** Streams the entries of a JSON file that is one list. */
export async function* streamList(file: string): AsyncGenerator<unknown[]> {
  async function* asObject() {
    yield '{"entries":';
    yield* streamText(file);
    yield '}';
  }
  for await (const { values } of streamLists(file, asObject())) yield values;
}
