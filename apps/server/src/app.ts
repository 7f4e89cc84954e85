import { randomUUID } from 'node:crypto';
import { Readable } from 'node:stream';
import { ImageError } from '@det/core';
import { previewImage } from '@det/core/internal';
import type { Detector } from '@det/models';
import { Hono } from 'hono';
import { cors } from 'hono/cors';
import { checkAccess } from './access.ts';
import { Health } from './health.ts';
import { createMetrics } from './metrics.ts';
import { describeApi } from './openapi.ts';
import type { Settings } from './options.ts';
import { pageResponse, scriptNames, scriptResponse } from './page.ts';
import type { Queue } from './queue.ts';
import { hungUp, jsonResponse, Refusal } from './refusal.ts';
import { readBody, readOptions } from './request.ts';
import type { DetectAnswer, ModelAnswer } from './schemas.ts';
import { Upload } from './upload.ts';

/** Node's own stream, where there is one. The web stream around it is slower, and reads ahead without a bound. */
type Bindings = { incoming?: Readable };

const curlType = 'application/x-www-form-urlencoded';

/** The most that the page draws. */
const previewSide = 2048;
const trialPixels = { data: new Uint8Array(32 * 32 * 3), width: 32, height: 32 };

/** The routes. */
export function createApp(
  detector: Detector,
  queue: Queue,
  settings: Settings,
): Hono<{ Bindings: Bindings }> {
  const { maxBytes, maxPixels, allowOrigins, onError = console.error } = settings;
  const metrics = createMetrics(queue);
  const health = new Health(async () => {
    try {
      // An encoded image tries the decoder too.
      await detector.detect(await previewImage(trialPixels, previewSide), settings.detect);
    } catch (error) {
      onError(error as Error);
      throw error;
    }
  }, settings.stallSeconds);

  async function detect(request: Request, { incoming }: Bindings): Promise<DetectAnswer> {
    const { headers, signal } = request;
    const query = [...new URL(request.url).searchParams];
    // A wrong query is refused before the body is read.
    await readOptions(query, detector, settings.detect);
    const upload = new Upload(queue, settings);
    try {
      const body = await upload.receive(
        Math.max(Number(headers.get('content-length')) || 0, 0),
        () => incoming ?? (request.body ? Readable.fromWeb(request.body) : Readable.from([])),
      );
      const { image, fields } = readBody(body, headers.get('content-type') ?? undefined);
      const { options, preview } = await readOptions([...query, ...fields], detector, settings.detect);
      const result = await health.watch(() => detector.detect(image, { ...options, maxPixels, signal }));
      if (!preview) return result;
      const jpeg = await previewImage(image, previewSide);
      return { ...result, preview: `data:image/jpeg;base64,${jpeg.toString('base64')}` };
    } catch (error) {
      if (signal.aborted) throw hungUp();
      if (!(error instanceof ImageError)) throw error;
      const mayBeMangled = error.reason === 'unreadable' && headers.get('content-type') === curlType;
      const hint = mayBeMangled ? ' With curl, use --data-binary: -d drops line ends.' : '';
      throw new Refusal(error.reason, error.message + hint);
    } finally {
      queue.leave(upload);
    }
  }

  const instance = randomUUID();
  const pages: Record<string, () => Response | Promise<Response>> = {
    '/': pageResponse,
    '/model': () => {
      const { name, classes, keypoints } = detector;
      const threshold = settings.detect.threshold ?? detector.threshold;
      return jsonResponse({
        name,
        file: settings.modelFile,
        instance,
        classes: [...classes],
        keypoints,
        threshold,
        maxBytes,
        maxPixels,
      } satisfies ModelAnswer);
    },
    '/health': async () => {
      queue.checkOpen();
      await health.check();
      return jsonResponse({ status: 'ok' });
    },
    '/metrics': async () =>
      new Response(await metrics.registry.metrics(), {
        headers: { 'content-type': metrics.registry.contentType },
      }),
    '/openapi.json': () => jsonResponse(describeApi()),
    ...Object.fromEntries(scriptNames.map((name) => [`/page/${name}`, () => scriptResponse(name)])),
  };

  const app = new Hono<{ Bindings: Bindings }>();
  app.post('/detect', async (context, next) => {
    const stopTimer = metrics.seconds.startTimer();
    await next();
    metrics.requests.inc({ status: context.res.status });
    if (context.res.ok) stopTimer();
  });
  app.use((context, next) => {
    checkAccess(context.req.raw, settings);
    return next();
  });
  if (allowOrigins.length > 0) {
    app.use(cors({ origin: allowOrigins, allowMethods: ['GET', 'POST'], exposeHeaders: ['retry-after'] }));
  }
  app.post('/detect', async (context) => {
    const result = await detect(context.req.raw, context.env);
    for (const { label } of result.detections) metrics.detections.inc({ class: label });
    return jsonResponse(result);
  });
  for (const [path, respond] of Object.entries(pages)) app.get(path, respond);
  app.notFound(({ req: { path } }) => {
    const allow = path === '/detect' ? 'POST' : Object.hasOwn(pages, path) && 'GET, HEAD';
    const refusal = allow
      ? new Refusal('wrong-method', `${path} takes only ${allow}.`, { allow })
      : new Refusal('not-found', 'There is no such path. Post an image to /detect, or see /openapi.json.');
    return refusal.toResponse();
  });
  app.onError((error) => {
    if (error instanceof Refusal) return error.toResponse();
    onError(error);
    return new Refusal('internal', 'The server failed. Its log has the cause.').toResponse();
  });
  return app;
}
