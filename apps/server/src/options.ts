import { basename } from 'node:path';
import { maxImagePixels } from '@det/core';
import { functionSchema } from '@det/core/internal';
import type { DetectOptions } from '@det/models';
import { z } from 'zod';
import { serveDefaults } from './defaults.ts';

const hostName = z
  .string()
  .toLowerCase()
  .refine((name) => /^[\w.-]+$/.test(name), 'a name with no scheme or port, such as det.example.com');

const origin = z
  .string()
  .refine(
    (text) => /^https?:\/\/[^/*]+\/?$/.test(text) && URL.canParse(text),
    'a scheme and a host, such as http://localhost:5173',
  )
  .transform((text) => new URL(text).origin);

const seconds = z.number().positive().max(86_400);

export const serviceOptionsSchema = z.object({
  /** The options of every detection. A request may change only the thresholds and the class filter, which compile few programs. */
  detect: z
    .custom<Omit<DetectOptions, 'maxPixels' | 'proposals' | 'signal'>>(
      (value) => typeof value === 'object' && value !== null,
      'an object',
    )
    .default({}),
  /** The file that the model was loaded from. `/model` and the page give its name, and keep its folder private. */
  modelFile: z
    .string()
    .min(1)
    .transform((path) => basename(path))
    .optional(),
  /** The longest body of a request, in bytes. */
  maxBytes: z.int().min(1).max(2e9).default(serveDefaults.maxBytes),
  /** The most pixels (width × height) of an image. A larger one is refused from its header. */
  maxPixels: z.int().min(1).max(maxImagePixels).default(serveDefaults.maxPixels),
  /** How many requests may be uploading, waiting or running. The next is answered with 503. */
  queue: z.int().min(1).default(serveDefaults.queue),
  /** How many bytes their bodies may have together. It is at least `maxBytes`. */
  queueBytes: z.int().min(1).default(serveDefaults.queueBytes),
  /** The time that a body has to arrive. */
  uploadSeconds: seconds.default(serveDefaults.uploadSeconds),
  /** `/health` fails once images have waited this long with none finished. */
  stallSeconds: seconds.default(serveDefaults.stallSeconds),
  /** The names that requests may be addressed to, besides localhost and IP addresses. */
  allowHosts: z.array(hostName).optional(),
  /** The origins of other web pages that may call the API, by CORS. */
  allowOrigins: z.array(origin).default([]),
  /** Receives the error behind each 500, in the place of `console.error`. The client learns nothing of it. */
  onError: functionSchema<(error: Error) => void>().optional(),
});

export const serveOptionsSchema = serviceOptionsSchema.extend({
  /** The address to listen on. In a container, give 0.0.0.0. */
  host: z.string().min(1).default(serveDefaults.host),
  /** 0 takes any free port. */
  port: z.int().min(0).max(65_535).default(serveDefaults.port),
  /** The time that `close` gives the requests that were accepted. */
  stopSeconds: seconds.default(serveDefaults.stopSeconds),
});

export type ServiceOptions = z.input<typeof serviceOptionsSchema>;
export type ServeOptions = z.input<typeof serveOptionsSchema>;
export type Settings = z.output<typeof serviceOptionsSchema>;
