// `@det/models/defaults`: what the schemas and the CLI's help share. It imports nothing, so that the help stays quick.

/** A model may have its own `threshold` and `nms`. */
export const detectDefaults = { threshold: 0.5, nms: 0.5, maxDetections: 300, overlap: 0.2 } as const;

export const trackDefaults = { lowThreshold: 0.1, lostSeconds: 1, lostFrames: 10 } as const;

export const countDefaults = { anchor: 'centre', margin: 0.2 } as const;

export const drawDefaults = { trailSeconds: 1 } as const;
