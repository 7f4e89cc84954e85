import { copyFileSync, createReadStream, mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { PassThrough, Readable } from 'node:stream';
import { setTimeout as sleep } from 'node:timers/promises';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { collect, colourError, pattern, quadrants, studio } from './fixtures/clips.ts';
import { readVideo } from './read.ts';

const { alive, clip, path } = studio();
const raw = (width, height) => `-f rawvideo -pix_fmt rgb24 -s ${width}x${height} -r 25 -i -`;
const still = (name, words, width = 64, height = 48) =>
  clip(name, `${raw(width, height)} ${words}`, quadrants(width, height).data);
const sizes = (frames) => frames.map(({ width, height }) => `${width}×${height}`);

test('gives the very pixels of a lossless clip of odd size, numbered and timed', async () => {
  const pictures = [0, 1, 2].map((seed) => new Uint8Array(3 * 33 * 17).map((_, at) => at * 7 + seed));
  const frames = await collect(
    readVideo(clip('odd.mkv', `${raw(33, 17)} -c:v ffv1`, Buffer.concat(pictures))),
  );
  expect(frames).toEqual(
    pictures.map((data, index) => ({ index, time: index / 25, width: 33, height: 17, data })),
  );
});

test.each([
  ['BT.601', '-pix_fmt yuv420p'],
  ['BT.709', '-vf scale=out_color_matrix=bt709,setparams=colorspace=bt709 -pix_fmt yuv420p'],
  ['full range', '-pix_fmt yuvj420p'],
  ['10-bit BT.2020', '-vf scale=out_color_matrix=bt2020,setparams=colorspace=bt2020nc -pix_fmt yuv420p10le'],
])('%s has its true colours', async (_, words) => {
  const [frame] = await collect(readVideo(still('colour.mp4', words)));
  // The wrong matrix is off by 15 or more.
  expect(colourError(frame)).toBeLessThanOrEqual(4);
});

test("a phone's clip comes upright, with square pixels", async () => {
  const bytes = readFileSync(still('phone.mov', '-vf setsar=2 -pix_fmt yuv420p'));
  expect(sizes(await collect(readVideo(path('phone.mov'))))).toEqual(['128×48']);
  // The track header's matrix, for a quarter turn clockwise.
  const matrix = bytes.indexOf('tkhd') + 44;
  for (const [at, value] of [0, 1, 0, -1, 0].entries()) bytes.writeInt32BE(value << 16, matrix + 4 * at);
  writeFileSync(path('phone.mov'), bytes);
  const [frame] = await collect(readVideo(path('phone.mov')));
  expect(sizes([frame])).toEqual(['48×128']);
  expect(colourError(frame, [2, 0, 3, 1])).toBeLessThanOrEqual(4);
});

test('pixels that are square but for rounding are not resized', async () => {
  still('resized.mp4', '-vf setsar=1280/1281:max=9999 -pix_fmt yuv420p', 1280, 720);
  expect(sizes(await collect(readVideo(path('resized.mp4'))))).toEqual(['1280×720']);
});

test('each frame has its own size when that changes', async () => {
  const parts = [still('a.h264', '-pix_fmt yuv420p'), still('b.h264', '-pix_fmt yuv420p', 48, 64)];
  writeFileSync(path('both.h264'), Buffer.concat([0, 0, 1, 1, 0].map((part) => readFileSync(parts[part]))));
  const frames = await collect(readVideo(path('both.h264')));
  expect(sizes(frames)).toEqual(['64×48', '64×48', '48×64', '48×64', '64×48']);
  expect(Math.max(...frames.map((frame) => colourError(frame)))).toBeLessThanOrEqual(4);
});

test('a name is never a protocol, a pattern or a flag', async () => {
  const source = still('plain.mp4', '');
  const before = process.cwd();
  process.chdir(path());
  onTestFinished(() => process.chdir(before));
  for (const name of ['-y a b.MP4', 'concat:10:30.mp4', "%03d [é]';.mp4"]) {
    copyFileSync(source, name);
    expect(await collect(readVideo(name))).toHaveLength(1);
  }
});

describe('is an error:', () => {
  test.each([
    ['mp4', '-movflags +faststart'],
    ['mkv', ''],
    ['avi', '-c:v mjpeg'],
    ['ts', ''],
  ])('a cut .%s, after the frames that it has', async (extension, words) => {
    const bytes = readFileSync(clip(`whole.${extension}`, `${pattern(50)} -g 5 ${words}`));
    // In AVI, between two frames, where no decoder can notice.
    const end =
      extension === 'avi' ? bytes.indexOf('00dc', bytes.length / 2) : Math.floor(0.7 * bytes.length);
    writeFileSync(path(`cut.${extension}`), bytes.subarray(0, end));
    const frames = [];
    await expect(collect(readVideo(path(`cut.${extension}`)), frames)).rejects.toThrow(
      /cut\.\w+: .*cut short/,
    );
    expect(frames.length).toBeGreaterThan(10);
  });

  test('damage in the middle', async () => {
    const bytes = readFileSync(clip('damaged.mp4', pattern(50)));
    writeFileSync(path('damaged.mp4'), bytes.fill(0xaa, bytes.length >> 1, (bytes.length >> 1) + 400));
    await expect(collect(readVideo(path('damaged.mp4')))).rejects.toThrow('damaged');
  });

  test('what is no video', async () => {
    writeFileSync(path('empty.mp4'), '');
    writeFileSync(path('page.mp4'), '<html>Not found</html>');
    mkdirSync(path('folder.mp4'));
    clip('sound.mp4', '-f lavfi -i sine=d=0.1');
    const causes = {
      gone: 'does not exist',
      empty: 'empty',
      page: 'not a video',
      folder: 'folder',
      sound: 'no pictures',
    };
    for (const [name, cause] of Object.entries(causes)) {
      await expect(collect(readVideo(path(`${name}.mp4`)))).rejects.toThrow(
        new RegExp(`${name}.mp4: .*${cause}`),
      );
    }
  });

  test('a frame past the limit', async () => {
    writeFileSync(path('huge.y4m'), 'YUV4MPEG2 W10000 H10000 F25:1 C420\nFRAME\n');
    await expect(collect(readVideo(path('huge.y4m')))).rejects.toThrow('huge.y4m');
  });

  test('a missing ffmpeg, with the remedy', async () => {
    const file = still('any.mp4', '');
    vi.stubEnv('PATH', path());
    onTestFinished(() => vi.unstubAllEnvs());
    await expect(collect(readVideo(file))).rejects.toThrow('Install ffmpeg 4.4 or newer');
  });

  test("a stream's own failure", async () => {
    await expect(collect(readVideo(createReadStream(path('gone.mkv'))))).rejects.toThrow('ENOENT');
  });
});

describe('ffmpeg', () => {
  const header = 'YUV4MPEG2 W640 H480 F25:1 C420\n';
  const picture = Buffer.concat([Buffer.from('FRAME\n'), Buffer.alloc(640 * 480 * 1.5)]);
  function endless() {
    const sent = { frames: 0 };
    function* bytes() {
      yield Buffer.from(header);
      for (; ; sent.frames++) yield picture;
    }
    return { sent, stream: Readable.from(bytes(), { objectMode: false }) };
  }

  test('is held back by a slow consumer, and ended by a break', async () => {
    const { sent, stream } = endless();
    for await (const _ of readVideo(stream, { live: false })) {
      let before;
      while (before !== sent.frames && sent.frames < 200) {
        before = sent.frames;
        await sleep(150);
      }
      expect(alive()).toHaveLength(1);
      break;
    }
    expect(sent.frames).toBeLessThan(200);
  });

  test.each([true, false])(
    'is ended by an abort, between frames or during a wait (live: %s)',
    async (live) => {
      const reason = new Error('enough');
      const between = new AbortController();
      const frames = readVideo(endless().stream, { live, signal: between.signal });
      await frames.next();
      between.abort(reason);
      await vi.waitUntil(() => alive().length === 0, 10_000);
      await expect(frames.next()).rejects.toBe(reason);

      const during = new AbortController();
      const waiting = readVideo(new PassThrough(), { live, signal: during.signal }).next();
      await vi.waitUntil(() => alive().length === 1, 10_000);
      during.abort(reason);
      await expect(waiting).rejects.toBe(reason);
    },
  );

  test('that is killed from outside is an error', async () => {
    const frames = readVideo(endless().stream, { live: false });
    await frames.next();
    alive()[0].kill('SIGKILL');
    await expect(collect(frames)).rejects.toThrow('ended by SIGKILL');
  });
});

describe('frames follow the rule for pictures', () => {
  const bars = Array.from({ length: 32 * 24 }, (_, at) => 17 * ((at % 32) >> 1));
  const bytesOf = (values) => Buffer.from(values.buffer);
  test.each([
    ['a thermal range', 'gray16le', Uint16Array.from(bars, (value) => 7700 + 2 * value), bars],
    [
      'dark 8-bit grey',
      'gray',
      Uint8Array.from(bars, (value) => value / 17),
      bars.map((value) => value / 17),
    ],
    ['ink', 'bgra', Uint8Array.from(bars.flatMap((value) => [0, 0, 0, 255 - value])), bars],
    ['an unused alpha', 'bgra', Uint8Array.from(bars.flatMap((value) => [value, value, value, 0])), bars],
  ])('%s', async (_, format, values, expected) => {
    const words = `-f rawvideo -pix_fmt ${format} -s 32x24 -i - -c:v ffv1`;
    const file = clip('deep.mkv', words, Buffer.concat([bytesOf(values), bytesOf(values)]));
    const rgb = expected.flatMap((value) => [value, value, value]);
    for (const source of [file, createReadStream(file)]) {
      const frames = await collect(readVideo(source, { live: false }));
      expect(frames.map(({ data }) => [...data])).toEqual([rgb, rgb]);
    }
  });

  test('a stream whose pixel format changes keeps its frames whole', async () => {
    const parts = ['rgb24', 'rgba', 'gray16be'].map((format) =>
      readFileSync(still(`${format}.png`, `-pix_fmt ${format}`)),
    );
    for (const order of [parts, parts.toReversed()]) {
      const frames = await collect(readVideo(Readable.from(Buffer.concat(order)), { live: false }));
      expect(sizes(frames)).toEqual(Array(3).fill('64×48'));
    }
  });
});
