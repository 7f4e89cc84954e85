import type { ModuleRecord } from '@det/core/internal';
import {
  cocoKeypoints,
  isNumbered,
  type KeypointLayout,
  keypointLayoutSchema,
  mirrorOf,
  numberedKeypoints,
} from '../../fields/keypoint-layout.ts';

/** A pose file's `count` points. Only newer files name them, and none has a skeleton or says which points swap in a mirror. */
export function storedKeypoints(
  root: ModuleRecord,
  count: number,
  classes: readonly string[],
): KeypointLayout {
  const byClass = root.attributes.get('kpt_names');
  const stored = byClass instanceof Map ? byClass.get(0) : undefined;
  const names = keypointLayoutSchema.safeParse({ names: stored, skeleton: [] }).data?.names;
  if (names?.length === count && !isNumbered(names))
    return names.join() === cocoKeypoints.names.join()
      ? cocoKeypoints
      : { names, skeleton: [], mirror: mirrorOf(names) };
  const isCoco = count === cocoKeypoints.names.length && classes.join() === 'person';
  return isCoco ? cocoKeypoints : numberedKeypoints(count);
}
