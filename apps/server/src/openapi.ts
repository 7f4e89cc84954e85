import { createRequire } from 'node:module';
import { imageFormats } from '@det/core/internal';
import { z } from 'zod';
import { type RefusalCode, refusals } from './refusal.ts';
import { errorSchema, healthSchema, modelSchema, requestOptionsSchema, resultSchema } from './schemas.ts';

const schemas = { Result: resultSchema, Model: modelSchema, Health: healthSchema, Error: errorSchema };

function toJsonSchema(schema: z.ZodType) {
  // OpenAPI 3.1 has this dialect by default.
  const { $schema, ...rest } = z.toJSONSchema(schema);
  return rest;
}

const answer = (name: keyof typeof schemas, description: string) => ({
  description,
  content: { 'application/json': { schema: { $ref: `#/components/schemas/${name}` } } },
});

const retryAfter = { 'Retry-After': { description: 'In seconds.', schema: { type: 'integer' } } };

/** Any path may answer that a request is forbidden. */
const errors = (...codes: RefusalCode[]) =>
  Object.fromEntries(
    ['forbidden' as const, ...codes].map((code) => {
      const [status, meaning] = refusals[code];
      return [
        status,
        { ...answer('Error', meaning), ...(code === 'unavailable' && { headers: retryAfter }) },
      ];
    }),
  );

/** The API in OpenAPI 3.1. Its paths are relative to its own address, so it is also right under a prefix. */
export function describeApi() {
  const options = toJsonSchema(requestOptionsSchema).properties ?? {};
  const image = {
    type: 'string',
    format: 'binary',
    description: `A ${imageFormats} file.`,
  };
  const detect = {
    operationId: 'detect',
    summary: 'Finds the objects in one image.',
    parameters: Object.entries(options).map(([name, schema]) => ({ name, in: 'query', schema })),
    requestBody: {
      description: "The image's bytes under any content type, or a form with one file under any name.",
      required: true,
      content: {
        'application/octet-stream': { schema: image },
        'multipart/form-data': {
          schema: { type: 'object', properties: { image, ...options }, required: ['image'] },
        },
      },
    },
    responses: {
      200: answer('Result', 'The detections.'),
      ...errors(
        'bad-request',
        'too-slow',
        'too-large',
        'not-an-image',
        'unreadable',
        'internal',
        'unavailable',
      ),
    },
  };
  const get = (operationId: string, summary: string, success: object, ...codes: RefusalCode[]) => ({
    get: { operationId, summary, responses: { 200: success, ...errors(...codes) } },
  });
  const metrics = { description: 'The metrics.', content: { 'text/plain': { schema: { type: 'string' } } } };
  return {
    openapi: '3.1.0',
    info: { title: 'det', version: createRequire(import.meta.url)('../package.json').version as string },
    servers: [{ url: '.' }],
    paths: {
      '/detect': { post: detect },
      '/model': get('model', "Gives the model's classes and the limits.", answer('Model', 'The model.')),
      '/health': get(
        'health',
        'Says whether images can be served.',
        answer('Health', 'They can.'),
        'unavailable',
      ),
      '/metrics': get('metrics', "Gives counts and times in Prometheus's text format.", metrics),
    },
    components: {
      schemas: Object.fromEntries(
        Object.entries(schemas).map(([name, schema]) => [name, toJsonSchema(schema)]),
      ),
    },
  };
}
