import { once } from 'node:events';
import { existsSync, linkSync, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { isSealed } from '@det/core/internal';
import { expect, test, vi } from 'vitest';
import { collect, colourAt, colourError, pattern, quadrants, studio } from './fixtures/clips.ts';
import { readVideo } from './read.ts';
import { writeVideo } from './write.ts';

const { alive, clip, path, probe, run } = studio();
const videoTimes = (name) =>
  probe(name, 'packet=pts_time -select_streams v')
    .packets.map((packet) => Number(packet.pts_time))
    .sort((a, b) => a - b);
const near = (times) => times.map((time) => expect.closeTo(time, 4));

test('a variable frame rate keeps every frame and its time, in and out', async () => {
  const times = [0, 0.033, 0.034, 0.2, 0.217, 3.5, 3.6];
  const frames = times.map((time, index) => ({ ...quadrants(64, 48), time, index }));
  for (const frame of frames) frame.data.fill(30 * frame.index);
  for (const name of ['variable.mp4', 'variable.mkv']) {
    await writeVideo(path(name), frames);
    expect(videoTimes(name)).toEqual(near(times));
    const read = await collect(readVideo(path(name)));
    expect(read.map(({ time }) => time)).toEqual(near(times));
    expect(read.map(({ data }) => Math.round(data[0] / 30))).toEqual([0, 1, 2, 3, 4, 5, 6]);
  }
});

test("a constant frame rate stays exact, and so does the video's length", async () => {
  const source = clip('ntsc.mp4', '-f lavfi -i testsrc2=s=64x48:r=30000/1001 -frames:v 30');
  await writeVideo(path('-y %d:copy.MP4'), readVideo(source), { audio: source });
  linkSync(path('-y %d:copy.MP4'), path('copy.mp4'));
  expect(probe('copy.mp4', 'stream=r_frame_rate,nb_frames,duration').streams).toMatchObject([
    { r_frame_rate: '30000/1001', nb_frames: '30', duration: '1.001000' },
  ]);
});

test('draws on a copy, in colours that are tagged, and fits odd and changing sizes', async () => {
  const detections = [
    { label: 'cat', classId: 1, trackId: 3, score: 0.9, box: { x1: 300, y1: 40, x2: 340, y2: 460 } },
  ];
  const first = { ...quadrants(641, 481), time: 0, detections };
  await writeVideo(path('drawn.mp4'), [first, { ...quadrants(100, 300), time: 0 }]);
  expect(Buffer.compare(first.data, quadrants(641, 481).data)).toBe(0);
  expect(probe('drawn.mp4', 'stream=pix_fmt,color_space,width,height').streams).toMatchObject([
    { pix_fmt: 'yuv420p', color_space: 'bt709', width: 642, height: 482 },
  ]);
  const [drawn, fitted] = await collect(readVideo(path('drawn.mp4')));
  expect(colourError(drawn)).toBeLessThanOrEqual(5);
  // In the caption, where the space after the id is. It has the track's colour.
  expect(colourAt(drawn, 321, 32)).toEqual([0xa3, 0xe6, 0x35].map((value) => expect.closeTo(value, -1.8)));
  expect(Math.max(...colourAt(fitted, 100, 100))).toBeLessThan(5);
  expect(colourAt(fitted, 280, 100)).toEqual([200, 40, 40].map((value) => expect.closeTo(value, -1)));
});

test.each([
  ['late-picture.mp4', 0.3, 0, 'aac'],
  ['late-sound.ts', 0, 0.3, 'mp2'],
  ['late-picture.ts', 0.3, 0, 'aac'],
  ['late-sound.mkv', 0, 0.3, 'pcm_s16le'],
])('the sound of %s stays with its frame', async (name, pictureStart, soundStart, codec) => {
  // A beep starts with frame 10.
  const beep = `aevalsrc='sin(3000*t)*gte(t,${pictureStart + 0.4 - soundStart})':d=1`;
  const inputs = `-itsoffset ${soundStart} -f lavfi -i ${beep} -itsoffset ${pictureStart} ${pattern(20)}`;
  run('ffmpeg', `-y ${inputs} -c:a ${codec} -enc_time_base:v 1:100 source.nut`);
  const source = clip(name, '-i source.nut -c copy -bsf:v dump_extra');
  await writeVideo(path('sound.mp4'), readVideo(source), { audio: source });
  const sound = run(
    'ffmpeg',
    '-copyts -i sound.mp4 -af aresample=8000:async=1:first_pts=0:min_hard_comp=0.001 -f s8 -',
  );
  const beepTime = new Int8Array(sound).findIndex((sample) => Math.abs(sample) > 60) / 8000;
  const times = videoTimes('sound.mp4');
  expect(times).toHaveLength(20);
  expect(Math.abs(beepTime - times[10])).toBeLessThan(0.03);
});

test.each(['mp4', 'mov', 'mkv'])(
  'a .%s takes MP3 sound of 8 kHz, and plays with its seal',
  async (extension) => {
    const source = clip('phone.avi', `${pattern(5)} -f lavfi -i sine=d=0.2:r=8000 -c:a libmp3lame`);
    const name = `voice.${extension}`;
    await writeVideo(path(name), readVideo(source), { audio: source });
    expect(probe(name, 'stream=codec_name,sample_rate').streams[1]).toMatchObject({
      codec_name: 'aac',
      sample_rate: '8000',
    });
    expect(await isSealed(path(name))).toBe(true);
    expect(await collect(readVideo(path(name)))).toHaveLength(5);
  },
);

test('a failure leaves the old file, and nothing else', async () => {
  mkdirSync(path('out'));
  const file = path('out/old.mp4');
  writeFileSync(file, 'old');
  async function* failing() {
    for (let time = 0; time < 5; time++) yield { ...quadrants(320, 240), time };
    throw new Error('the source failed');
  }
  await expect(writeVideo(file, failing())).rejects.toThrow(/^the source failed$/);
  await expect(writeVideo(file, [])).rejects.toThrow('there are no frames');
  await expect(writeVideo(file, [quadrants(2, 2)])).rejects.toThrow('expected seconds for time');
  await expect(writeVideo(file, failing(), { audio: path('out/../out/old.mp4') })).rejects.toThrow(
    'it is the input',
  );
  await expect(writeVideo(path('out/a.avi'), failing())).rejects.toThrow('one of .mp4');
  // No H.264 picture is this wide.
  const wide = [0, 1, 2].map((time) => ({ ...quadrants(70_000, 2), time }));
  await expect(writeVideo(file, wide)).rejects.toThrow(`Cannot write ${file}`);
  expect(readdirSync(path('out'))).toEqual(['old.mp4']);
  expect(readFileSync(file, 'utf8')).toBe('old');
});

test.each(['killed.mp4', 'killed.mov', 'killed.mkv'])(
  'the live recording %s plays after a kill',
  async (name) => {
    const times = Array.from({ length: 35 }, (_, index) => index / 10);
    const written = () => {
      try {
        return videoTimes(name).length;
      } catch {
        return 0;
      }
    };
    async function* camera() {
      for (const time of times) yield { ...quadrants(64, 48), time };
      await vi.waitUntil(() => existsSync(path(name)) && written() >= 30, { timeout: 60_000, interval: 200 });
      const [encoder] = alive();
      encoder.kill('SIGKILL');
      await once(encoder, 'exit');
    }
    await expect(writeVideo(path(name), camera(), { live: true })).rejects.toThrow(
      `What was recorded until then is in ${path(name)}`,
    );
    const read = await collect(readVideo(path(name)));
    expect(read.slice(0, 30).map(({ time }) => time)).toEqual(near(times.slice(0, 30)));
    expect(colourError(read[29])).toBeLessThanOrEqual(5);
  },
);

test.each([1, 5])(
  'a live recording keeps the %i frames before a failure, and is never replaced',
  async (count) => {
    const name = `new/failed-${count}.mp4`;
    const times = [0, 0.033, 0.2, 3.5, 3.6].slice(0, count);
    async function* failing() {
      for (const time of times) yield { ...quadrants(64, 48), time };
      throw new Error('the source failed');
    }
    await expect(writeVideo(path(name), failing(), { live: true })).rejects.toThrow(/^the source failed$/);
    await expect(writeVideo(path(name), [], { live: true })).rejects.toThrow('replaces no file');
    expect(videoTimes(name)).toEqual(near(times));
  },
);

test('frames larger than the pipe stay apart, though the caller reuses one buffer', async () => {
  const frame = quadrants(640, 480);
  const shades = [0, 1, 2, 3, 4, 5, 6, 7];
  function* frames() {
    for (const shade of shades) yield { ...frame, data: frame.data.fill(30 * shade), time: shade };
  }
  await writeVideo(path('reused.mp4'), frames());
  const read = await collect(readVideo(path('reused.mp4')));
  expect(read.map(({ data }) => [data[0], data.at(-1)].map((value) => Math.round(value / 30)))).toEqual(
    shades.map((shade) => [shade, shade]),
  );
});
