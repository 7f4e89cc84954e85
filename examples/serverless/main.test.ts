import { createDetector, drawDetections } from '@det/models';
import { expect, onTestFinished, test, vi } from 'vitest';
import { example } from '../fixtures/example.ts';

/** What a function URL sends, in version 2.0 of the payload's format. */
const post = (body: Uint8Array) => ({
  version: '2.0',
  rawPath: '/detect',
  rawQueryString: 'threshold=0',
  headers: { host: 'function.example.com', 'content-type': 'image/png' },
  requestContext: { domainName: 'function.example.com', http: { method: 'POST', path: '/detect' } },
  body: Buffer.from(body).toString('base64'),
  isBase64Encoded: true,
});

test("the handler answers a function URL's event with the detections", async () => {
  const model = example('serverless').path('model.safetensors');
  const config = { stemChannels: 8, channels: 16, depth: 1 };
  const detector = await createDetector('retinanet-resnet18-fpn', {
    classes: ['cat'],
    size: 64,
    weights: 'none',
    config,
  });
  await detector.save(model);
  const photo = await drawDetections(
    { width: 60, height: 40, data: new Uint8Array(7200).map((_, at) => at) },
    [],
  );
  vi.stubEnv('MODEL', model);
  onTestFinished(() => void vi.unstubAllEnvs());
  const { handler } = await import('./main.ts');

  const expected = await detector.detect(photo, { threshold: 0 });
  expect(expected.detections.length).toBeGreaterThan(20);
  expect(JSON.parse((await handler(post(photo))).body)).toEqual(expected);
  expect((await handler(post(Buffer.from('no photo')))).statusCode).toBeGreaterThanOrEqual(400);
});
