import { execFileSync, spawnSync } from 'node:child_process';
import { on, once } from 'node:events';
import { cpSync, createWriteStream, mkdirSync, readdirSync, readFileSync, writeFileSync } from 'node:fs';
import { createServer } from 'node:net';
import { createDetector, detectVideo } from '@det/models';
import { beforeAll, beforeEach, expect, test } from 'vitest';
import { expectFailure, jsonLines, workspace } from '../../fixtures/det.ts';

const { det, path, start } = workspace();
const hasFfmpeg = !spawnSync('ffmpeg', ['-version']).error;
const detect = 'detect --model m.safetensors --threshold 0 --max-detections 3';
const run = (program, words) => execFileSync(program, ['-v', 'error', ...words.split(' ')], { cwd: path() });
const probe = (file) =>
  JSON.parse(
    `${run('ffprobe', `-count_frames -of json -show_entries stream=codec_type,nb_read_frames ${file}`)}`,
  ).streams;
let model;

beforeEach(({ skip }) => skip(!hasFfmpeg, 'ffmpeg is not on the PATH'));
beforeAll(async () => {
  if (!hasFfmpeg) return;
  model = await createDetector('retinanet-resnet18-fpn', {
    classes: ['cat', 'dog'],
    size: 64,
    weights: 'none',
    config: { stemChannels: 8, channels: 16, depth: 1 },
  });
  await model.save(path('m.safetensors'));
  const pattern = '-f lavfi -i testsrc2=s=96x64:r=25';
  run('ffmpeg', `${pattern}:d=0.2 -f lavfi -i sine=d=0.2 clip.mp4 -frames:v 1 photo.png`);
  run('ffmpeg', `${pattern}:d=80 -c:v mpeg4 long.mkv`);
});

test("a folder of images and videos gives the API's results and drawings, and a cut video spares the rest", async () => {
  mkdirSync(path('mixed'));
  writeFileSync(path('mixed/a-cut.mkv'), readFileSync(path('long.mkv')).subarray(0, 12_000));
  cpSync(path('clip.mp4'), path('mixed/b.MP4'));
  cpSync(path('photo.png'), path('mixed/c.png'));
  writeFileSync(path('mixed/code.ts'), 'export {};');
  const { code, stdout, stderr } = await det(`${detect} --json --out mixed mixed`);

  const expected = [];
  for await (const { index, data, ...frame } of detectVideo(model, path('clip.mp4'), {
    threshold: 0,
    maxDetections: 3,
  })) {
    expected.push({ source: 'mixed/b.MP4', frame: index, ...frame });
  }
  expect(expected[0].detections.map(({ trackId }) => trackId)).toEqual([1, 2, 3]);
  const cut = jsonLines(stdout).filter(({ source }) => source === 'mixed/a-cut.mkv');
  expect(jsonLines(stdout).slice(cut.length)).toEqual([
    ...expected,
    expect.objectContaining({ source: 'mixed/c.png' }),
  ]);
  expect(stderr.match(/^error: .*/gm)).toEqual([expect.stringMatching(/a-cut.mkv: .*cut short/)]);
  expect(stderr).toMatch(/^mixed\/b.MP4: 5 frames, .* tracks\nDrew mixed\/b-2.MP4$/m);
  expect(code).toBe(1);

  expect(readFileSync(path('mixed/b.MP4'))).toEqual(readFileSync(path('clip.mp4')));
  expect(probe('mixed/b-2.MP4')).toMatchObject([{ nb_read_frames: '5' }, { codec_type: 'audio' }]);
  expect(probe('mixed/a-cut-2.mkv')).toMatchObject([{ nb_read_frames: `${cut.length}` }]);
});

test('as text, it lists each object when it first appears', async () => {
  const { code, stdout, stderr } = await det(`${detect} clip.mp4`);
  expect(stderr).toMatch(/^warning: clip.mp4 has more objects .* in 5 frames. Raise --max-detections/m);
  expect(code).toBe(0);
  expect(stdout).toMatch(/^clip.mp4:\n +0.00 s {2}#1 {2}0\.\d\d {2}(cat|dog)\n/);
  expect(stdout.match(/#1 /g)).toHaveLength(1);
});

test.each([
  ['Ctrl-C', (child) => child.kill('SIGINT')],
  ['a closed pipe', (child) => child.stdout.destroy()],
])('%s leaves a playable recording of a live source', async (name, interrupt) => {
  const out = name.replaceAll(' ', '-');
  const { child, ended } = start(`${detect} --json --out ${out} -`);
  const bytes = readFileSync(path('long.mkv'));
  let sent = 0;
  child.stdin.on('error', () => {});
  const camera = setInterval(() => {
    child.stdin.write(bytes.subarray(sent, sent + 2000));
    sent += 2000;
  }, 20);
  await once(child.stdout, 'data');
  await once(child.stdout, 'data');
  interrupt(child);
  const { code, stderr } = await ended;
  clearInterval(camera);
  expect(code).toBe(0);
  expect(readdirSync(path(out))).toEqual(['stdin.mp4']);
  const [, frames] = /^stdin: (\d+) frames/m.exec(stderr);
  expect(probe(`${out}/stdin.mp4`)).toMatchObject([{ nb_read_frames: frames }]);
});

test('live sources of one name that run together each keep a recording, and a silent one leaves none', async () => {
  const runs = [];
  const clips = [3, 5, 1].map((frames) =>
    run('ffmpeg', `-i long.mkv -frames:v ${frames} -c copy -f matroska -`),
  );
  for (const clip of clips) {
    runs.push(start(`${detect} --no-live --out together -`));
    // Enough to show that it is no picture.
    runs.at(-1).child.stdin.write(clip.subarray(0, 12));
    // The first line names the device, and comes before the recording has its name.
    for await (const [text] of on(runs.at(-1).child.stderr, 'data')) if (/^(?!Device: )./m.test(text)) break;
  }
  for (const at of [0, 1]) runs[at].child.stdin.end(clips[at].subarray(12));
  runs[2].child.stdin.end();
  expect((await Promise.all(runs.map(({ ended }) => ended))).map(({ code }) => code)).toEqual([0, 0, 1]);
  expect(readdirSync(path('together'))).toEqual(['stdin-2.mp4', 'stdin.mp4']);
  expect(probe('together/stdin.mp4')).toMatchObject([{ nb_read_frames: '3' }]);
  expect(probe('together/stdin-2.mp4')).toMatchObject([{ nb_read_frames: '5' }]);
});

/** Runs the command on a new named pipe. */
function startOnPipe(name, flags) {
  execFileSync('mkfifo', [path(name)]);
  const pipe = createWriteStream(path(name)).on('error', () => {});
  return { pipe, ...start(`${detect} --json ${flags} ${name}`) };
}

test('a named pipe that holds a video is live, whatever its name', async () => {
  const { pipe, child, ended } = startOnPipe('feed', '--out fed');
  pipe.write(run('ffmpeg', '-i long.mkv -t 8 -c copy -movflags empty_moov+frag_keyframe -f mp4 -'));
  await once(child.stdout, 'data');
  child.kill('SIGINT');
  const { code, stdout } = await ended;
  pipe.destroy();
  expect(code).toBe(0);
  expect(jsonLines(stdout)[0]).toMatchObject({ source: 'feed', frame: expect.any(Number) });
  expect(probe('fed/feed.mp4')).toMatchObject([{ nb_read_frames: `${jsonLines(stdout).length}` }]);
});

test('a named pipe that holds an image gives what the file does', async () => {
  const { pipe, ended } = startOnPipe('still', '--out stills photo.png');
  pipe.end(readFileSync(path('photo.png')));
  const [expected, piped] = jsonLines((await ended).stdout);
  expect(piped).toEqual({ ...expected, source: 'still' });
  expect(readFileSync(path('stills/still.png'))).toEqual(readFileSync(path('stills/photo.png')));
});

test('one picture on stdin gives what the file does, and several are a video', async () => {
  run('ffmpeg', '-i photo.png -vf format=gray16le,lut=y=7700+val/128 thermal.png');
  const picture = readFileSync(path('thermal.png'));
  const [one, several] = [1, 3].map((count) => {
    const { child, ended } = start(`${detect} --json --no-live thermal.png -`);
    child.stdin.end(Buffer.concat(Array(count).fill(picture)));
    return ended.then(({ stdout }) => jsonLines(stdout));
  });
  const [expected, piped] = await one;
  expect(piped).toEqual({ ...expected, source: 'stdin' });
  expect((await several).slice(1)).toMatchObject([0, 1, 2].map((frame) => ({ source: 'stdin', frame })));
});

test('a named pipe that is empty, or an image without end, is refused', async () => {
  const [empty, endless] = ['empty', 'endless'].map((name) => startOnPipe(name, '--out refused'));
  empty.pipe.end();
  const filler = Buffer.alloc(2 ** 20, 'ffd8', 'hex');
  endless.pipe.on('drain', () => endless.pipe.write(filler)).write(filler);
  expectFailure(await empty.ended, /pipe empty: it is empty/);
  expectFailure(await endless.ended, /pipe endless: .*limit of 256 MB/);
});

test("a closed pipe does not cut a file's drawing short, nor the inputs after it", async () => {
  const { child, ended } = start(`${detect} --json --out finished clip.mp4 photo.png`);
  child.stdout.destroy();
  expect((await ended).code).toBe(0);
  expect(readdirSync(path('finished'))).toEqual(['clip.mp4', 'photo.png']);
  expect(probe('finished/clip.mp4')[0].nb_read_frames).toBe('5');
});

test.skipIf(process.platform !== 'linux')(
  "a URL's password leaves the command's own command line",
  async () => {
    const server = createServer().listen(0, '127.0.0.1');
    await once(server, 'listening');
    const { child, ended } = start(`${detect} http://admin:secret@127.0.0.1:${server.address().port}/live`);
    const [socket] = await once(server, 'connection');
    const commandLine = readFileSync(`/proc/${child.pid}/cmdline`, 'utf8');
    socket.destroy();
    server.close();
    await ended;
    expect(commandLine).toMatch(/^det detect\0*$/);
  },
);

test('Ctrl-C abandons a file, and the inputs after it', async () => {
  const { child, ended } = start(`${detect} --json --out abandoned long.mkv photo.png`);
  await once(child.stdout, 'data');
  child.kill('SIGINT');
  const { code, stderr } = await ended;
  expect(code).toBe(130);
  expect(stderr).not.toContain('error');
  expect(readdirSync(path('abandoned'))).toEqual([]);
});

test.each([
  [`${detect} --out out gone.mp4`, /video gone.mp4: it does not exist/],
  [`${detect} --labels labels clip.mp4`, /--labels is for images/],
  [`${detect} - clip.mp4`, /must be the last input/],
  [`${detect} --out out ftp://admin:secret@127.0.0.1/a.mp4`, /video ftp:\/\/127.0.0.1\/a.mp4: expected/],
])('%s fails once', async (args, cause) => {
  expectFailure(await det(args), cause);
});

test('without ffmpeg, it says how to install it', async () => {
  expectFailure(await det(`${detect} clip.mp4`, { PATH: path() }), /apt install ffmpeg/);
});
