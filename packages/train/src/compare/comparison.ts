import type { FieldValues } from '@det/models/internal';
import type { Validation } from '../history/events.ts';
import type { Interval } from '../metrics/interval.ts';
import type { RunProgress } from '../stored/run.ts';

/** What an AP is of: the boxes, or an instance field. */
export type Scored = 'box' | keyof FieldValues;

/** A run's AP against the first run's. */
export interface Difference {
  /** Its AP less the first run's. */
  ap: number;
  /** How large a difference the choice of photos alone may cause, at 95% confidence. Absent where that is unknown. */
  noise?: number;
  /**
   * `better` and `worse` are differences larger than the noise. The two APs do not compare if they are from `other
   * photos`, or from `seen photos`, on which one of the two runs trained.
   */
  verdict:
    | 'better'
    | 'worse'
    | 'within noise'
    | 'too few photos'
    | 'noise unknown'
    | 'other photos'
    | 'seen photos';
}

export interface Score {
  ap: number;
  ap50: number | null;
  interval?: Interval;
  /** Absent for the first run, and where that has no such score. */
  difference?: Difference;
}

export interface ComparedRun extends RunProgress {
  /** The folder's name, or its path where two folders share a name. */
  name: string;
  folder: string;
  /** The model, its size and the options of training, where a checkpoint tells them. */
  settings: Record<string, unknown>;
  /** How many photos `scores` are from. */
  images: number;
  /** Those of its best checkpoint. A run that was not validated has none, unless `data` is given. */
  scores: Partial<Record<Scored, Score>>;
  validations: Validation[];
  /** The total training loss, at up to 80 moments. */
  losses: { epoch: number; loss: number }[];
}

export interface Comparison {
  /** In the order given. The first is the baseline. */
  runs: ComparedRun[];
  /** The split on which all runs were scored anew. Without it, the scores are those that the runs stored. */
  split?: string;
  /** What the reader has to know before trusting the figures. */
  warnings: string[];
}
