import type { EvaluateOptions } from '@det/train';
import type { ForceFlag } from '../../flags/force.ts';
import type { DataFlags } from '../../open-data.ts';
import type { ModelFlags } from '../../open-model.ts';

/** The flags of `det eval`, but for the metric. */
export interface EvalFlags extends DataFlags, ModelFlags, ForceFlag, Omit<EvaluateOptions, 'metric'> {
  detections?: string;
  counts?: number[];
  saveDetections?: string;
  out?: string;
  reportPhotos?: boolean;
  json?: boolean;
}
