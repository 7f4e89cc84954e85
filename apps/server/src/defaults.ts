// `@det/server/defaults`: what the schemas and the CLI's help share. It imports nothing, so that the help stays quick.

export const serveDefaults = {
  host: '127.0.0.1',
  port: 8000,
  maxBytes: 50e6,
  maxPixels: 80e6,
  queue: 128,
  queueBytes: 256e6,
  uploadSeconds: 60,
  stallSeconds: 60,
  stopSeconds: 25,
} as const;
