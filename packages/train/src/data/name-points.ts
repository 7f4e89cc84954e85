import type { KeypointLayout } from '@det/models';
import { namedAfter } from '@det/models/internal';
import { type Dataset, type LabelledObject, mapSamples } from './dataset.ts';

/** The data set with its numbered points under the names of a model's `own`, where `namedAfter` takes them for the same. */
export function namePoints(dataset: Dataset, own: KeypointLayout | undefined): Dataset {
  const keypoints = own && dataset.keypoints && namedAfter(own, dataset.keypoints);
  if (!keypoints) return dataset;
  const names = new Map(dataset.keypoints?.names.map((number, point) => [number, keypoints.names[point]]));
  const rename = (object: LabelledObject): LabelledObject => ({
    ...object,
    keypoints: object.keypoints?.map((point) => ({ ...point, name: names.get(point.name) ?? point.name })),
  });
  const splits = mapSamples(dataset, (sample) => ({ ...sample, objects: sample.objects.map(rename) }));
  return { ...dataset, keypoints, splits };
}
