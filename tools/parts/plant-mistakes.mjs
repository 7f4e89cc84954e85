import { areaOf, iouOf, Random } from '../../packages/core/dist/index.js';

const between = (random, from, to) => from + (to - from) * random.next();

/** Each spoils an object's label and gives the box to be found, or nothing where this draw does not fit the image. */
const spoilers = {
  missing(sample, object) {
    sample.objects.splice(sample.objects.indexOf(object), 1);
    return object.box;
  },
  class(_, object, random, classCount) {
    object.classId = (object.classId + Math.floor(between(random, 1, classCount))) % classCount;
    return object.box;
  },
  loose({ width, height }, object, random) {
    const { x1, y1, x2, y2 } = object.box;
    const slack = (side) => side * between(random, -0.1, 0.4);
    const box = {
      x1: Math.max(0, x1 - slack(x2 - x1)),
      y1: Math.max(0, y1 - slack(y2 - y1)),
      x2: Math.min(width, x2 + slack(x2 - x1)),
      y2: Math.min(height, y2 + slack(y2 - y1)),
    };
    const iou = iouOf(box, object.box);
    if (iou < 0.4 || iou > 0.6) return undefined;
    return Object.assign(object, { box, area: areaOf(box) }).box;
  },
  spurious(sample, object, random) {
    const width = object.box.x2 - object.box.x1;
    const height = object.box.y2 - object.box.y1;
    const x1 = between(random, 0, sample.width - width);
    const y1 = between(random, 0, sample.height - height);
    const box = { x1, y1, x2: x1 + width, y2: y1 + height };
    if (sample.objects.some((other) => iouOf(other.box, box) > 0.1)) return undefined;
    sample.objects.push({ ...object, box });
    return box;
  },
};

const kinds = Object.keys(spoilers);

/**
 * Ten random mistakes on objects over 64 px, of each kind in turn, and each in an image of its own.
 * Each is `{ kind, box, sample }`, where `sample` is a spoilt copy.
 */
export function plantMistakes(samples, classCount, seed) {
  const random = new Random(seed);
  const large = samples.flatMap((sample) =>
    sample.objects.flatMap(({ box, crowd }, index) =>
      !crowd && areaOf(box) > 64 ** 2 ? { sample, index } : [],
    ),
  );
  const planted = new Map();
  while (planted.size < 10) {
    const kind = kinds[(planted.size + seed) % kinds.length];
    const { sample: sound, index } = large[Math.floor(between(random, 0, large.length))];
    if (planted.has(sound)) continue;
    const sample = { ...sound, objects: sound.objects.map((object) => ({ ...object })) };
    const box = spoilers[kind](sample, sample.objects[index], random, classCount);
    if (box) planted.set(sound, { kind, box, sample });
  }
  return [...planted.values()];
}
