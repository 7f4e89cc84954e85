import { type Detector, proposeRegions } from '@det/models';
import pMap from 'p-map';
import { type Dataset, imageOf, type Sample, selectSplit } from '../data/dataset.ts';
import { checkImages } from '../data/image-checks.ts';
import { renumberClasses } from '../data/select-classes.ts';
import { findSharedImages } from '../data/shared-images.ts';
import { type Job, progressOf } from './job.ts';

/** A search has its own threads, so these only keep decoding ahead of it. */
const searchesInFlight = 4;

/** One split, with its classes numbered as the model's are. */
function inModelClasses(data: Dataset, split: string, { classes }: Detector): Sample[] {
  const known = new Map(classes.map((name, classId) => [name, classId]));
  const places = data.classes.map((name) => known.get(name) ?? -1);
  const unknown = data.classes.filter((_, classId) => places[classId] < 0);
  if (unknown.length > 0) {
    throw new Error(
      `The model has no class for the data set's ${unknown.join(', ')}. Its classes are ${classes.join(', ')}. ` +
        "`withClasses(model, data.classes)` gives it the data set's, and keeps what it has learnt.",
    );
  }
  const samples = split === 'all' ? selectSplit(data, split) : data.splits[split];
  if (!samples?.length) {
    const others = Object.keys(data.splits).filter((name) => data.splits[name].length > 0);
    const remedy =
      split === 'train' && others.length > 0
        ? `All are in ${others.join(' and ')}. If such a word in a folder's or label file's name means no split, rename it.`
        : 'Training needs labelled images in both train and val, so at least two.';
    throw new Error(`The data set has no ${split} images. ${remedy}`);
  }
  if (places.every((place, classId) => place === classId)) return samples;
  return samples.map((sample) => renumberClasses(sample, places));
}

/** The two splits that a run uses. A model that would learn nothing, or the wrong thing, from an image refuses it. */
export function arrangeData(model: Detector, dataset: Dataset, imageLabelled: Dataset | undefined): Dataset {
  const train = inModelClasses(dataset, 'train', model).concat(
    imageLabelled ? inModelClasses(imageLabelled, 'all', model) : [],
  );
  const { learnsFrom = ['boxes'] } = model.network;
  const misfit = train.find(
    ({ imageClass }) => !learnsFrom.includes(imageClass === undefined ? 'boxes' : 'imageLabels'),
  );
  if (misfit) {
    const needed = learnsFrom.includes('boxes') ? 'boxes' : 'images in class folders';
    throw new Error(`${model.name} trains only on ${needed}, so it cannot use ${misfit.file}.`);
  }
  return {
    ...dataset,
    classes: [...model.classes],
    splits: { train, val: inModelClasses(dataset, 'val', model) },
  };
}

function checkMasks({ model, data, report }: Job): void {
  const objects = data.splits.train.flatMap(({ objects }) => objects.filter(({ crowd }) => !crowd));
  const bare = objects.filter(({ segmentation }) => !segmentation).length;
  if (bare === objects.length) {
    throw new Error(
      `${model.name} learns masks, but no training object has one: the labels hold only boxes. ` +
        'Export them with their polygons, or train a model for boxes, such as faster-rcnn-resnet18-fpn.',
    );
  }
  if (bare === 0) return;
  const message = `${bare} of the ${objects.length} training objects have no mask. Only their boxes are learnt.`;
  report({ type: 'warning', message });
}

/** Puts the images' proposals in the cache, so that a timed run's clock measures no search. */
async function proposeAll(job: Job, samples: readonly Sample[], count: number): Promise<void> {
  const missing = samples.filter(({ proposals }) => !proposals);
  const onProgress = progressOf(job, 'proposing regions');
  let done = 0;
  const propose = async (sample: Sample): Promise<void> => {
    await proposeRegions(await imageOf(sample), { count, threads: job.model.engine.threads });
    done = Math.min(done + job.ranks.size, missing.length);
    onProgress({ done, total: missing.length });
  };
  await job.ranks.together(() =>
    pMap(job.ranks.shardOf(missing), propose, { concurrency: searchesInFlight }),
  );
}

/** Checks the labels and `samples`' images, and finds their proposals: all that comes before the first step. */
export async function prepareData(job: Job, samples: readonly Sample[]): Promise<void> {
  const { ranks } = job;
  const { learnsFrom, proposals } = job.model.network;
  if (learnsFrom?.includes('masks')) await ranks.first(() => checkMasks(job));
  for (const { file, message } of await checkImages(samples, ranks)) {
    job.report({ type: 'warning', message: `${file}: ${message}` });
  }
  if (proposals) await proposeAll(job, samples, Math.max(proposals.training, proposals.detection));
}

/** A copy of a training image flatters the validation. Past a size, only `det data check` takes the time to look. */
export async function warnOfCopies({ data, report }: Job): Promise<void> {
  const [first, ...others] = await findSharedImages(data);
  if (!first) return;
  const rest = others.length > 0 ? ` \`det data check\` lists all ${others.length + 1} such images.` : '';
  report({ type: 'warning', message: `${first.file}: ${first.message}, which flatters the score.${rest}` });
}
