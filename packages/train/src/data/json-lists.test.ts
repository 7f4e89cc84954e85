import fc from 'fast-check';
import { expect, test } from 'vitest';
import { streamLists } from './json-lists.ts';

async function listsOf(text: string, pieceLength: number) {
  const lists = { a: [], b: [] };
  const pieces = text.match(new RegExp(`.{1,${pieceLength}}`, 'gs')) ?? [];
  for await (const { list, values } of streamLists('x.json', pieces)) lists[list]?.push(...values);
  return lists;
}

const tricky = fc.string({ unit: fc.constantFrom(...'"\\,[]{}a\n') });
const entries = fc.array(fc.oneof(fc.jsonValue({ maxDepth: 2 }), tricky), { maxLength: 4 });
const text = fc
  .tuple(fc.record({ info: fc.record({ a: entries }), a: entries, note: tricky, b: entries }), fc.nat(1))
  .map(([value, indent]) => JSON.stringify(value, null, indent));
const pieceLength = fc.integer({ min: 1, max: 40 });

test('it gives what JSON.parse gives, wherever the text is cut', async () => {
  const agrees = fc.asyncProperty(text, pieceLength, async (json, length) => {
    const { a, b } = JSON.parse(json);
    expect(await listsOf(json, length)).toEqual({ a, b });
  });
  await fc.assert(agrees, { seed: 1, numRuns: 200 });
});

test('it refuses exactly what JSON.parse refuses', async () => {
  const added = fc.constantFrom('', ...'"\\,[]{}: 1');
  const agrees = fc.asyncProperty(
    text,
    pieceLength,
    fc.nat(),
    fc.nat(2),
    added,
    async (json, length, place, cut, more) => {
      const at = place % json.length;
      const damaged = json.slice(0, at) + more + json.slice(at + cut);
      const isValid = await Promise.resolve(damaged)
        .then(JSON.parse)
        .then(Boolean, () => false);
      const outcome = await listsOf(damaged, length).then(() => 'read', String);
      expect(outcome).toMatch(isValid ? /^read$/ : /^Error: x\.json: this is not valid JSON/);
    },
  );
  await fc.assert(agrees, { seed: 1, numRuns: 600 });
});

test('an error names the line of a stray character, inside a list or outside', async () => {
  const namesLine = fc.asyncProperty(
    fc.nat(),
    fc.constantFrom('@', ',,', 'NaN,,'),
    pieceLength,
    async (place, stray, length) => {
      const lines = JSON.stringify(
        { info: {}, a: [1, { x: [2] }, 3], note: 'n', b: [4, 5], c: 6 },
        null,
        1,
      ).split('\n');
      const line = place % lines.length;
      lines[line] = stray + lines[line];
      await expect(listsOf(lines.join('\n'), length)).rejects.toThrow(`in line ${line + 1})`);
    },
  );
  await fc.assert(namesLine, { seed: 1, numRuns: 200 });
});

test('in a file of one long line, an error quotes its place', async () => {
  await expect(listsOf(`{"a": [${'1, '.repeat(99)}77 8]}`, 1000)).rejects.toThrow('1, 77 ` in line 1');
});
