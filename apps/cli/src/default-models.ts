import type { ModelName } from '@det/models';

/** What each command takes without --model. bench/accuracy.md compares them with others. */
export const defaultModels = {
  detect: 'detr-resnet50',
  train: 'gfl-resnet18-lite',
} as const satisfies Record<string, ModelName>;
