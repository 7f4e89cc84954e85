// Loads `det serve` with 64 clients on loopback, a tenth of whose uploads are bad. It checks every answer, the
// server's memory, and its throughput against the library's, which is timed before and after in this process.
//
//   node bench/server.mjs MODEL PHOTOS [SECONDS] [LIBRARY_SECONDS]
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { readFileSync } from 'node:fs';
import { Agent, request } from 'node:http';
import { setTimeout as sleep } from 'node:timers/promises';
import { listImages, Random } from '../packages/core/dist/index.js';
import { loadDetector } from '../packages/models/dist/index.js';
import { check } from '../tools/parts/check.mjs';
import { detScript } from '../tools/parts/programs.mjs';

const [model, folder] = process.argv.slice(2);
const [seconds = 120, librarySeconds = 15] = process.argv.slice(4).map(Number);
const clients = 64;
const badShare = 0.1;

const photos = (await listImages(folder)).map((file) => readFileSync(file));
const detector = await loadDetector(model);
const expected = [];
for (const photo of photos) expected.push(Buffer.from(JSON.stringify(await detector.detect(photo))));

/**
 * Keeps `clients` calls of `work` under way for a time, and gives how many a second were photos. The count starts
 * once the first round is answered, and ends before the last round drains.
 */
async function photosASecond(duration, work) {
  const finishes = [];
  const isOver = () => finishes.length > clients && performance.now() - finishes[clients] > 1000 * duration;
  let next = 0;
  const nextPhoto = () => next++ % photos.length;
  let rate;
  const client = async () => {
    while (!rate) {
      if (await work(nextPhoto)) finishes.push(performance.now());
      if (!rate && isOver())
        rate = (1000 * (finishes.length - 1 - clients)) / (finishes.at(-1) - finishes[clients]);
    }
  };
  await Promise.all(Array.from({ length: clients }, client));
  return rate;
}
const timeLibrary = () => photosASecond(librarySeconds, (nextPhoto) => detector.detect(photos[nextPhoto()]));

const server = spawn(process.execPath, [detScript, 'serve', '--model', model, '--port', '0'], {
  stdio: ['ignore', 'pipe', 'inherit'],
});
process.on('exit', () => server.kill());
const url = new URL(/http\S+/.exec((await once(server.stdout, 'data'))[0])[0]);
const agent = new Agent({ keepAlive: true });

/** Writes `body` and gives the answer. With a longer `length`, the upload stays unfinished. */
function send(
  body,
  { length = body.length, path = '/detect', method = 'POST', type = 'image/jpeg', signal } = {},
) {
  const headers = { 'content-length': length, 'content-type': type };
  return new Promise((resolve) => {
    const sending = request(
      { host: url.hostname, port: url.port, path, method, headers, agent, signal },
      (response) => {
        const chunks = [];
        response.on('data', (chunk) => chunks.push(chunk));
        response.on('end', () => resolve({ status: response.statusCode, body: Buffer.concat(chunks) }));
      },
    );
    sending.on('error', ({ code }) => resolve({ status: code }));
    if (length > body.length) sending.write(body);
    else sending.end(body);
  });
}

const formType = 'multipart/form-data; boundary=load';
const formStart = Buffer.from(
  '--load\r\nContent-Disposition: form-data; name="image"; filename="a.jpg"\r\n\r\n',
);
const forms = photos.map((photo) => Buffer.concat([formStart, photo, Buffer.from('\r\n--load--\r\n')]));
const half = photos[0].subarray(0, photos[0].length >> 1);
// A whole GIF of 10,000 × 10,000 pixels.
const vast = Buffer.from(
  '474946383961102710278000000000' + '00ffffff2c000000001027102700' + '02024401003b',
  'hex',
);
const stalled = [];

/** Each kind of bad upload, with the statuses that are right for it. */
const badUploads = Object.entries({
  empty: [() => send(Buffer.alloc(0)), 400],
  text: [() => send(Buffer.from('photo.jpg')), 415],
  truncated: [() => send(half), 422],
  'broken form': [() => send(forms[0].subarray(0, -20), { type: formType }), 400],
  'wrong option': [() => send(photos[0], { path: '/detect?threshold=50' }), 400],
  'too many bytes': [() => send(half, { length: 1e9 }), 413],
  'too many pixels': [() => send(vast), 413],
  abandoned: [() => send(half, { length: photos[0].length, signal: AbortSignal.timeout(100) }), 'ABORT_ERR'],
  stalled: [() => send(half, { length: photos[0].length }), 408],
});

const tally = new Map();
let wrong = 0;
function record(kind, { status, body }, isRight) {
  const isClear = !(status >= 400) || /^{"error":{"code":"[a-z-]+","message":".{10}/.test(body);
  const isGood = isClear && (isRight || status === 503);
  const key = `${kind}: ${status}${isGood ? '' : ', WRONG'}`;
  tally.set(key, (tally.get(key) ?? 0) + 1);
  if (!isGood) wrong++;
  return status === 503 ? sleep(1000) : undefined;
}

const random = new Random(0);
async function upload(nextPhoto) {
  if (random.next() < badShare) {
    const [kind, [sendBad, status]] = badUploads[Math.floor(random.next() * badUploads.length)];
    const done = sendBad().then((answer) => record(kind, answer, answer.status === status));
    // These stay open beside the clients, who would otherwise soon all be waiting on one.
    if (kind === 'stalled') stalled.push(done);
    else await done;
    return false;
  }
  const index = nextPhoto();
  const isForm = random.next() < 0.5;
  const answer = await (isForm ? send(forms[index], { type: formType }) : send(photos[index]));
  await record(
    isForm ? 'form' : 'photo',
    answer,
    answer.status === 200 && answer.body.equals(expected[index]),
  );
  return answer.status === 200;
}

async function residentMegabytes() {
  const { body } = await send(Buffer.alloc(0), { path: '/metrics', method: 'GET' });
  return /^process_resident_memory_bytes (\d+)/m.exec(body)[1] / 1e6;
}

const before = await timeLibrary();
const memory = [];
const sampler = setInterval(async () => memory.push(await residentMegabytes()), (1000 * seconds) / 120);
const served = await photosASecond(seconds, upload);
clearInterval(sampler);
const exited = once(server, 'exit');
await sleep(100);
server.kill('SIGTERM');
const [[exitCode]] = await Promise.all([exited, ...stalled]);
const after = await timeLibrary();

for (const [key, count] of [...tally].sort()) console.log(`${String(count).padStart(7)}  ${key}`);
const quarters = [0, 1, 2, 3].map((at) =>
  Math.max(...memory.slice((at * memory.length) >> 2, ((at + 1) * memory.length) >> 2)),
);
const share = (2 * served) / (before + after);
console.log(`The server's most memory in each quarter: ${quarters.map(Math.round).join(', ')} MB`);
console.log(
  `Photos a second: ${served.toFixed(1)} served; ${before.toFixed(1)} and ${after.toFixed(1)} by the library; ${(100 * share).toFixed(1)}%`,
);
check('wrong answers', wrong, 0);
check('the last quarter takes under 5% more memory than the second', quarters[3] < 1.05 * quarters[1], true);
check("at least 90% of the library's throughput", share >= 0.9, true);
check('exit code after SIGTERM', exitCode, 0);
