import { loadImage } from '@det/core';
import { createDetector } from '@det/models';
import { Validator } from '@seriousme/openapi-schema-validator';
import fc from 'fast-check';
import sharp from 'sharp';
import { beforeAll, describe, expect, test, vi } from 'vitest';
import { z } from 'zod';
import { expectRefusal, noise, smallDetector, start } from './fixtures/serving.ts';
import { modelSchema, resultSchema } from './schemas.ts';
import { createService } from './service.ts';

const awkwardClass = 'a "b"\\\n} 1';
let detector;
let photo;
let expected;

beforeAll(async () => {
  detector = await smallDetector(['<script>', awkwardClass]);
  photo = await noise().jpeg().toBuffer();
  expected = await detector.detect(photo);
  expect(expected.detections.length).toBeGreaterThan(20);
});

const formType = { 'content-type': 'multipart/form-data; boundary="x y"' };
const form = (...parts) =>
  Buffer.concat([
    ...parts.flatMap(([disposition, value]) => [
      Buffer.from(`--x y\r\nContent-Disposition: form-data; ${disposition}\r\n\r\n`, 'latin1'),
      Buffer.from(value),
      Buffer.from('\r\n'),
    ]),
    Buffer.from('--x y--\r\n'),
  ]);
const file = 'name="image"; filename="a.jpg"';

describe('an upload', () => {
  test("gets the library's answer under any content type, and in chunks", async () => {
    const { post } = await start(detector);
    const types = [
      'image/png',
      'application/x-www-form-urlencoded',
      'application/json',
      'multipart/form-data',
    ];
    for (const headers of [
      {},
      { 'transfer-encoding': 'chunked' },
      ...types.map((type) => ({ 'content-type': type })),
    ]) {
      expect((await post(photo, headers)).json).toEqual(expected);
    }
  });

  test('may be a form, as fetch, .NET, Go or a Latin-1 system writes it', async () => {
    const { server, post } = await start(detector);
    const body = new FormData();
    body.set('anything', new Blob([photo]), '../é.jpg');
    expect(await (await fetch(`${server.url}/detect`, { method: 'POST', body })).json()).toEqual(expected);
    const dispositions = [
      "name=file; filename=a.jpg; filename*=utf-8''a.jpg",
      'name="image"',
      'name="a"; filename="é.jpg"',
    ];
    for (const disposition of dispositions) {
      expect((await post(form([disposition, photo]), formType)).json).toEqual(expected);
    }
  });

  test.each(['png', 'webp', 'tiff', 'avif', 'gif'])('may be a %s', async (format) => {
    const { post } = await start(detector);
    const bytes = await noise().toFormat(format, { effort: 1 }).toBuffer();
    expect((await post(bytes)).json).toEqual(await detector.detect(bytes));
  });

  test('is refused with its cause, and the server goes on', async () => {
    const { post } = await start(detector, { maxBytes: 20_000, maxPixels: 64 * 48 });
    const svg = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>';
    const large = Buffer.concat([photo, Buffer.alloc(20_001 - photo.length)]);
    const cases = [
      ['', {}, 400, 'bad-request', /empty.*--data-binary/],
      [import.meta.filename, {}, 415, 'not-an-image', /Paths, URLs and base64 are not read/],
      [photo.toString('base64'), {}, 415, 'not-an-image', /base64/],
      ['\0\0\0\x14ftypisom\0\0\0\0mp41', {}, 415, 'not-an-image', /not a JPEG/],
      [svg, {}, 415, 'not-an-image', /not a JPEG/],
      [photo.subarray(0, 900), {}, 422, 'unreadable', /truncated/],
      [
        photo.subarray(0, 900),
        { 'content-type': 'application/x-www-form-urlencoded' },
        422,
        'unreadable',
        /-d drops/,
      ],
      ['\0\0\0\x18ftypheic\0\0\0\0mif1heic', {}, 422, 'unreadable', /HEIC.*Convert/],
      [large, {}, 413, 'too-large', /limit of 0.02 MB/],
      [large, { 'transfer-encoding': 'chunked' }, 413, 'too-large', /limit of 0.02 MB/],
      [await noise(65, 48).jpeg().toBuffer(), {}, 413, 'too-large', /limit of 3072 pixels/],
      [form(['name="image"', 'photo.jpg']), formType, 400, 'bad-request', /no file/],
      [form([file, '']), formType, 400, 'bad-request', /empty/],
      [form([file, svg]), formType, 415, 'not-an-image', /not a JPEG/],
      [form([file, photo], [file, photo]), formType, 400, 'bad-request', /2 files/],
      [form([file, photo]).subarray(0, -20), formType, 400, 'bad-request', /cut short/],
      [form([file, photo]), { 'content-type': 'multipart/form-data' }, 400, 'bad-request', /boundary/],
      [form(...Array(17).fill(['name=a', ''])), formType, 400, 'bad-request', /over 16 parts/],
    ];
    for (const [body, headers, ...refusal] of cases) expectRefusal(await post(body, headers), ...refusal);
    expect((await post(large.subarray(0, 20_000))).json).toEqual(expected);
  });

  test('that is damaged anywhere gets an answer or a 4xx, and leaves the queue', async () => {
    const service = await createService(detector, { queue: 1, maxPixels: 1e5 });
    const whole = form(['name="threshold"', '0.5'], [file, photo]);
    const place = fc.oneof(fc.nat(300), fc.nat(whole.length));
    await fc.assert(
      fc.asyncProperty(place, fc.nat(40), fc.uint8Array({ maxLength: 6 }), async (at, cut, added) => {
        const body = Buffer.concat([whole.subarray(0, at), added, whole.subarray(at + cut)]);
        const { status } = await service.fetch(
          new Request('http://any/detect', { method: 'POST', body, headers: formType }),
        );
        expect([200, 400, 413, 415, 422]).toContain(status);
      }),
      { seed: 1, numRuns: 150 },
    );
  });
});

describe('options', () => {
  test("a request's threshold, from the query or the form, replaces the server's", async () => {
    const { detections } = expected;
    const after = (count) => (detections[count - 1].score + detections[count].score) / 2;
    const { post, get } = await start(detector, { detect: { threshold: after(3), maxDetections: 12 } });
    const found = async (answer) => (await answer).json.detections;
    expect((await get('/model')).json).toMatchObject({ classes: detector.classes, threshold: after(3) });
    expect(await found(post(photo))).toEqual(detections.slice(0, 3));
    expect(await found(post(photo, {}, `/detect?threshold=${after(5)}`))).toEqual(detections.slice(0, 5));
    expect(await found(post(form([file, photo], ['name="threshold"', '0']), formType))).toEqual(
      detections.slice(0, 12),
    );
  });

  test('a request sets nothing else', async () => {
    const { post } = await start(detector);
    for (const [query, cause] of [
      ['threshold=50', /at most 1 for threshold but received 50/],
      ['threshold=0,5', /a number for threshold but received '0,5'/],
      ['threshold=', /a number for threshold/],
      ['threshold=0&threshold=1', /twice/],
      ['nms=0.3', /unknown option nms; the options are threshold/],
      ['maxDetections=5&url=a.jpg', /unknown options maxDetections, url/],
    ]) {
      expectRefusal(await post(photo, {}, `/detect?${query}`), 400, 'bad-request', cause);
    }
    expectRefusal(await post(form([file, photo], ['name=conf', '1']), formType), 400, 'bad-request', /conf/);
  });

  test.each([
    [{ detect: { nms: 2 } }, /at most 1 for nms/],
    [{ allowHosts: ['https://a.test'] }, /no scheme or port/],
    [{ allowOrigins: ['a.test'] }, /a scheme and a host/],
    [{ port: 80 }, /unknown option port/],
  ])('%j is refused at the start', async (options, cause) => {
    await expect(createService(detector, options)).rejects.toThrow(cause);
  });
});

test('64 requests at once each get their own answer, and the metrics count them', async () => {
  const { post, metric } = await start(detector, { detect: { maxDetections: 20 } });
  const photos = await Promise.all(
    Array.from({ length: 64 }, (_, seed) =>
      noise(64, 20 + (seed % 30), seed)
        .png()
        .toBuffer(),
    ),
  );
  const answers = await Promise.all([...photos, 'text'].map((body) => post(body)));
  const results = await detector.detect(photos, { maxDetections: 20 });
  expect(answers.slice(0, 64).map(({ json }) => json)).toEqual(results);
  const second = results
    .flatMap(({ detections }) => detections)
    .filter(({ label }) => label === awkwardClass);
  expect(await metric('det_requests_total{status="200"}')).toBe(64);
  expect(await metric('det_requests_total{status="415"}')).toBe(1);
  expect(await metric('det_request_duration_seconds_count')).toBe(64);
  expect(await metric(String.raw`det_detections_total{class="a \"b\"\\\n} 1"}`)).toBe(second.length);
  expect([await metric('det_queue_requests'), await metric('det_queue_bytes')]).toEqual([0, 0]);
});

test("the server's own failure goes to onError, and tells the client nothing", async () => {
  const onError = vi.fn();
  const failure = new Error('Cannot write /srv/secret');
  const { post } = await start(
    { detect: async (input) => (input.length ? Promise.reject(failure) : []) },
    { onError },
  );
  expectRefusal(await post(photo), 500, 'internal', /^The server failed\. Its log has the cause\.$/);
  expect(onError.mock.calls).toEqual([[failure]]);
});

test('other paths and methods get JSON errors', async () => {
  const { get, post } = await start(detector);
  expectRefusal(await get('/page/..%2f..%2fpackage.json'), 404, 'not-found', /Post an image to \/detect/);
  expectRefusal(await get('/detect'), 405, 'wrong-method', /only POST/);
  expect((await post(photo, {}, '/')).headers.allow).toBe('GET, HEAD');
  expectRefusal(await get('/', { host: 'a b' }), 400, 'bad-request', /Host/);
});

test('the description is valid OpenAPI, and the answers fit it, with masks too', async () => {
  const config = { channels: 16, headWidth: 16, proposals: 20 };
  const masked = await createDetector('mask-rcnn-resnet18-fpn', {
    classes: ['cat'],
    size: 64,
    weights: 'none',
    config,
  });
  const { get, post } = await start(masked, { detect: { threshold: 0, maxDetections: 3 } });
  const api = (await get('/openapi.json')).json;
  const validator = new Validator();
  expect(await validator.validate(api)).toEqual({ valid: true });
  const { paths } = validator.resolveRefs();
  expect(paths['/detect'].post.parameters).toMatchObject([
    { name: 'threshold', schema: { type: 'number', maximum: 1 } },
    { name: 'class', schema: { type: 'array' } },
    { name: 'classThreshold' },
    { name: 'agnosticNms' },
    { name: 'preview' },
  ]);
  const detected = await post(photo);
  expect(detected.json).toEqual(await masked.detect(photo, { threshold: 0, maxDetections: 3 }));
  expect(detected.json.detections[0].mask.size).toEqual([48, 64]);
  for (const [operation, { status, json }] of [
    [paths['/detect'].post, detected],
    [paths['/detect'].post, await post('text')],
    [paths['/model'].get, await get('/model')],
    [paths['/health'].get, await get('/health')],
  ]) {
    expect(
      z.fromJSONSchema(operation.responses[status].content['application/json'].schema).parse(json),
    ).toEqual(json);
  }
});

test("a model's keypoints and their layout fit the description", async () => {
  const options = { classes: ['person'], size: 64, weights: 'none', config: { stemChannels: 4 } };
  const pose = await createDetector('yolo11-resnet18-pose', options);
  const { get, post } = await start(pose, { detect: { threshold: 0, maxDetections: 3 } });
  const result = resultSchema.parse((await post(photo)).json);
  expect(result).toEqual(await pose.detect(photo, { threshold: 0, maxDetections: 3 }));
  expect(result.detections[0].keypoints).toHaveLength(17);
  expect(modelSchema.parse((await get('/model')).json).keypoints).toEqual(pose.keypoints);
});

test("a request filters by class, within the server's own classes", async () => {
  const { post } = await start(detector);
  const ask = (...fields) => post(photo, {}, `/detect?${new URLSearchParams(fields)}`);
  const only = await detector.detect(photo, { classes: [awkwardClass] });
  expect(new Set(only.detections.map(({ label }) => label))).toEqual(new Set([awkwardClass]));
  expect((await ask(['class', awkwardClass])).json).toEqual(only);
  expect((await post(form(['name=class', awkwardClass], [file, photo]), formType)).json).toEqual(only);
  expect((await ask(['classThreshold', '<script>=1'])).json).toEqual(only);
  expect((await ask(['class', awkwardClass], ['class', '<script>'])).json).toEqual(expected);
  const agnostic = await detector.detect(photo, { agnosticNms: true });
  expect(agnostic).not.toEqual(expected);
  expect((await ask(['agnosticNms', 'true'])).json).toEqual(agnostic);
  expectRefusal(await ask(['class', 'cat']), 400, 'bad-request', /no class 'cat'.*<script>/);
  expectRefusal(await ask(['classThreshold', '<script>=0,5']), 400, 'bad-request', /person=0.3/);

  const narrow = await start(detector, { detect: { classes: [awkwardClass] } });
  expect((await narrow.post(photo)).json).toEqual(only);
  expectRefusal(await narrow.post(photo, {}, '/detect?class=%3Cscript%3E'), 400, 'bad-request', /finds only/);
});

test('`preview` adds the picture that the model saw, at most 2048 pixels long', async () => {
  const { post } = await start(detector);
  const clear = { width: 3000, height: 30, channels: 4, background: '#0000' } as const;
  const upload = await sharp({ create: clear }).png().toBuffer();
  const { preview } = (await post(upload, {}, '/detect?preview=true')).json;
  const { pixels } = await loadImage(Buffer.from(preview.replace('data:image/jpeg;base64,', ''), 'base64'));
  expect([pixels.width, pixels.height, new Set(pixels.data)]).toEqual([2048, 21, new Set([255])]);
  expect((await post(upload, {}, '/detect?preview=false')).json).not.toHaveProperty('preview');
  expectRefusal(await post(upload, {}, '/detect?preview=maybe'), 400, 'bad-request', /preview/);
});
