import { join } from 'node:path';

/** Where the run in `folder` keeps its checkpoints and its validations. It resumes from `last`. */
export const runFilesOf = (folder: string): Record<'best' | 'last' | 'metrics', string> => ({
  best: join(folder, 'best.safetensors'),
  last: join(folder, 'last.safetensors'),
  metrics: join(folder, 'metrics.jsonl'),
});
