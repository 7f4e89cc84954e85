import type { Detector } from '@det/models';
import { type Dataset, selectSplit } from '../data/dataset.ts';
import { fieldsOf } from '../fields/fields.ts';
import { type Fingerprint, fingerprint } from '../training/fingerprint.ts';
import { listNames, type NamedRun, trainedOnAll } from './scores.ts';

/** Whether a run trained on the photos that it is scored on. It stores only a digest of each split, so there may be doubt. */
export type Exposure = 'seen' | 'doubtful' | 'no sign';

export function exposureOf(run: NamedRun, model: Detector, data: Dataset, split: string): Exposure {
  // A run's digests have the objects in its model's classes.
  const classIds = data.classes.map((name) => model.classes.indexOf(name));
  const isSplit = (stored: Fingerprint | undefined, name: string): boolean => {
    if (name !== 'all' && !data.splits[name]?.length) return false;
    const samples = selectSplit(data, name).map((sample) => ({
      ...sample,
      objects: sample.objects.map((object) => ({ ...object, classId: classIds[object.classId] })),
    }));
    return (
      stored?.images === samples.length &&
      stored.digest === fingerprint(samples, fieldsOf(model.network)).digest
    );
  };
  const { train, val } = run.state?.data ?? {};
  const hasTrainingImages = split === 'train' || split === 'all';
  if (isSplit(train, 'all') || (hasTrainingImages && isSplit(train, 'train'))) return 'seen';
  // A split that det made changes with the images, so an earlier run may have trained on today's validation photos.
  const mayHaveMoved = split === 'val' && data.seededSplit && val && !isSplit(val, 'val');
  return trainedOnAll(run) || mayHaveMoved ? 'doubtful' : 'no sign';
}

export function warnOfExposure(runs: readonly NamedRun[], exposures: readonly Exposure[]): string[] {
  const faults = { seen: 'These photos were', doubtful: 'Some of these photos may have been' };
  return Object.entries(faults).flatMap(([exposure, fault]) => {
    const some = runs.filter((_, at) => exposures[at] === exposure);
    return some.length > 0
      ? `${fault} trained on in ${listNames(some)}, which flatters the score. Compare on photos that no run has seen.`
      : [];
  });
}
