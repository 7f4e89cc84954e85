import { createReadStream, readFileSync, writeFileSync } from 'node:fs';
import { expect, test } from 'vitest';
import { isCutShort } from './cut-file.ts';
import { collect, pattern, studio } from './fixtures/clips.ts';
import { readVideo } from './read.ts';

const { clip, path } = studio();
const packet = 188;
const hevc = '-c:v libx265 -x265-params log-level=none';

function part(name, bytes) {
  writeFileSync(path(name), bytes);
  return path(name);
}

test.each([
  ['a.flv', ''],
  ['a.wmv', ''],
  ['a.ogv', ''],
  ['a.mp4', '-g 5 -movflags frag_keyframe+empty_moov'],
  ['a.m2ts', ''],
])('a cut %s is told from a whole one', async (name, words) => {
  const bytes = readFileSync(clip(name, `${pattern(20)} ${words}`));
  expect(await isCutShort(path(name))).toBe(false);
  expect(await isCutShort(part(name, bytes.subarray(0, Math.floor(0.7 * bytes.length))))).toBe(true);
});

test.each([
  ['a picture', hevc, 0x100],
  ['the sound', '-f lavfi -i sine=d=0.8 -c:v mpeg2video', 0x101],
])('a transport stream that is cut between two packets of %s is reported', async (_, words, track) => {
  const bytes = readFileSync(clip('whole.ts', `${pattern(20, '160x120')} ${words}`));
  expect(await isCutShort(path('whole.ts'))).toBe(false);
  // Before the last packet that goes on with a unit of this track, and is full.
  let end = bytes.length - packet;
  while (bytes.readUInt16BE(end + 1) !== track || bytes[end + 3] & 0x20) end -= packet;
  await expect(collect(readVideo(part('cut.ts', bytes.subarray(0, end))))).rejects.toThrow(
    'it ends too soon',
  );
});

test('a last picture that happens to fill its packet is whole', async () => {
  const bytes = readFileSync(clip('full.ts', `${pattern(5, '160x120')} ${hevc}`));
  // Zeros may follow a picture, so the padding moves behind it.
  const last = bytes.subarray(-packet);
  const payload = Buffer.from(last.subarray(5 + last[4]));
  last[3] &= ~0x20;
  last.fill(0, 4).set(payload, 4);
  expect(await collect(readVideo(part('full.ts', bytes)))).toHaveLength(5);
});

test.each([
  ['H.264', '-c:v libx264'],
  ['HEVC', hevc],
  ['MPEG-2', '-c:v mpeg2video -bf 2'],
])('a transport stream of %s may start between key frames, and within a packet', async (_, words) => {
  const bytes = readFileSync(clip('broadcast.ts', `${pattern(50)} -g 10 ${words}`));
  const file = part('late.ts', bytes.subarray(Math.floor(0.3 * bytes.length)));
  for (const source of [file, createReadStream(file)])
    expect((await collect(readVideo(source, { live: false }))).length).toBeGreaterThanOrEqual(20);
  await expect(collect(readVideo(part('late.ts', readFileSync(file).subarray(0, -100))))).rejects.toThrow(
    'cut short',
  );
});
