// `@det/train/defaults`: what the schemas and the CLI's help share. It imports nothing, so that the help stays quick.

export const trainDefaults = {
  batch: 4,
  accumulate: 1,
  seed: 0,
  optimiser: 'adamw',
  clip: 35,
  epochs: 12,
  /** A run of the default length takes more epochs if it needs them for this many steps. */
  leastSteps: 800,
  schedule: '1cycle',
  validateEvery: 1,
  /** Of `findLearningRate`. */
  steps: 100,
  /** Of `previewAugmentation`. */
  count: 16,
} as const;

export const evaluateDefaults = {
  split: 'val',
  metric: 'coco',
  threshold: 0.001,
  /** COCO's limit. */
  maxDetections: 100,
  /** For keypoints other than COCO's people: the mean of COCO's 17 constants. */
  oksSigma: 0.067,
  /** Of `scoreProposals`. */
  counts: [100, 300, 1000, 2000],
} as const;

export const quantizeDefaults = {
  photos: 64,
  /** Against its own detections a model has an AP of 1, so any change at all counts as a loss. */
  maxLoss: { labels: 0.01, detections: 0.1 },
} as const;

export const reviewDefaults = {
  split: 'all',
  /** Of `writeReview`. */
  cutOuts: 500,
  mostCutOuts: 10_000,
  /** Of `rankPhotos`. */
  photos: 50,
  mostPhotos: 10_000,
} as const;

export const choices = {
  optimiser: ['adamw', 'muon', 'sgd', 'lars'],
  schedule: ['cosine', '1cycle', 'step', 'trapezoid'],
  metric: ['coco', 'voc', 'voc07'],
} as const;
