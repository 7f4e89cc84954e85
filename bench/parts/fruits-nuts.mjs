// The fruits and nuts data set (Tony607/mmdetection_instance_segmentation_demo) has 18 photos and no split.
import { loadDataset, selectSplit } from '../../packages/train/dist/index.js';

/** By image id: 2, 7, 12 and 17 for test, and 4, 9 and 14 for validation. The other 11 train. */
const splitOf = ({ id }) => ({ 2: 'test', 4: 'val' })[id % 5] ?? 'train';

/** The data set in `folder`, with a test split that neither training nor the choice of a checkpoint sees. */
export async function loadFruitsNuts(folder) {
  const data = await loadDataset(folder);
  const samples = selectSplit(data, 'all').sort((a, b) => a.id - b.id);
  const splits = ['train', 'val', 'test'].map((name) => [
    name,
    samples.filter((one) => splitOf(one) === name),
  ]);
  const problems = data.problems.filter(({ message }) => !message.includes('no validation split'));
  return { ...data, splits: Object.fromEntries(splits), seededSplit: false, problems };
}
