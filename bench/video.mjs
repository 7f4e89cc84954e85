// Times detection in video through the API and the command.
//
//   node bench/video.mjs FRAMES PHOTO MODEL [WEIGHTS NAMES]
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { join } from 'node:path';
import { detectVideo, loadDetector, readVideo, writeVideo } from '../packages/models/dist/index.js';
import { detScript } from '../tools/parts/programs.mjs';
import { scratchFolder } from '../tools/parts/scratch.mjs';
import { time } from './parts/timing.mjs';

const [frameCount, photo, model, weights, names] = process.argv.slice(2);
const length = Number(frameCount);
const folder = scratchFolder('time-video');
const detector = await loadDetector(model, { weights, names });

/** H.264 that pans across the photo. */
function makeClip(width, height) {
  const clip = join(folder, `${height}.mp4`);
  const pan = `scale=${1.5 * width}:${1.5 * height},setsar=1,format=yuv420p,loop=-1:1,crop=${width}:${height}:n*(iw-ow)/${length}:n*(ih-oh)/${length}`;
  const encoding = `-vf ${pan} -frames:v ${length} -c:v libx264 -preset veryfast`.split(' ');
  execFileSync('ffmpeg', ['-v', 'error', '-framerate', '30', '-i', photo, ...encoding, clip]);
  return clip;
}

/** Frames a second, from the call of `work` to its end. */
const rate = async (work) => Math.round((1000 * length) / (await time(work)));

async function drain(frames) {
  for await (const _ of frames);
}

async function command(...words) {
  const own = weights ? ['--weights', weights, '--names', names] : [];
  const child = spawn(process.execPath, [detScript, 'detect', '--json', '--model', model, ...own, ...words]);
  child.stdout.resume();
  const [code] = await once(child, 'close');
  if (code !== 0) throw new Error(`det detect exited with ${code}`);
}

async function detectAlone(frame) {
  const inTurn = async () => {
    for (let count = 0; count < length / 2; count++) await detector.detect(frame);
  };
  await Promise.all([inTurn(), inTurn()]);
}

const table = {};
for (const [width, height] of [
  [852, 480],
  [1920, 1080],
]) {
  const clip = makeClip(width, height);
  let first;
  for await (first of readVideo(clip)) break;
  await detector.detect(first);
  const works = {
    'detect, on a frame in memory': () => detectAlone(first),
    readVideo: () => drain(readVideo(clip)),
    'readVideo into writeVideo': () => writeVideo(join(folder, 'copy.mp4'), readVideo(clip)),
    detectVideo: () => drain(detectVideo(detector, clip)),
    'detectVideo into writeVideo': () => writeVideo(join(folder, 'drawn.mp4'), detectVideo(detector, clip)),
    'det detect --json': () => command(clip),
    'det detect --json --out': () => command(clip, '--out', join(folder, 'out')),
  };
  for (const [name, work] of Object.entries(works))
    table[name] = { ...table[name], [`${height}p`]: await rate(work) };
}
console.table(table);
