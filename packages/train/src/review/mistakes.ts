// Turns evidence into a ranked list. tools/checks/review.mjs measures what a change to these weights does.
import { type Box, iouOf } from '@det/core';
import type { LabelledObject, Sample } from '../data/dataset.ts';
import type { ScoredBox } from '../metrics/metrics.ts';
import { type Evidence, type LabelEvidence, LEAST_SUGGESTION, ramp, type Stray } from './evidence.ts';
import { classesIn, Habits, relativeSide, Tally } from './habits.ts';

/** A disagreement between the labels and a model. Boxes are in pixels of the upright image. */
export interface Mistake {
  /** The image. */
  file: string;
  /** An object with no label, a wrong class, a box that fits badly, a box on nothing, or a second box on one object. */
  kind: 'missing' | 'class' | 'loose' | 'spurious' | 'duplicate';
  /** The label's box, or the model's where the label is missing. */
  box: Box;
  /** The label's class. Null where it is missing. */
  label: string | null;
  /** The detection that should take its place. Null where the label should go. */
  suggestion: { label: string; box: Box; score: number } | null;
  /** From 0 to 1, and higher for a likelier mistake. It is no probability. */
  score: number;
}

interface Suspicion {
  kind: Mistake['kind'];
  strength: number;
  object?: LabelledObject;
  detection?: ScoredBox;
}

interface Scene {
  image: Evidence;
  habits: Habits;
  /** The classes of the image's labels. */
  present: number[];
}

/** The threshold to detect at. A label with no more support than this has none. */
export const LEAST_TRACE = 0.001;
const AMPLE_TRACE = 0.1;
const LEAST_STRENGTH = 0.05;
/** Smaller boxes rank lower, since both models and people are less sure of them. */
const FULL_SIDE = 0.15;

function wrongClass(label: LabelEvidence, { image, habits }: Scene): Suspicion[] {
  const { object, own, rival } = label;
  if (!rival || rival.weight <= own || rival.detection.score < LEAST_SUGGESTION) return [];
  const { detection, weight } = rival;
  const others = classesIn({ ...image, labels: image.labels.filter((other) => other !== label) });
  // A share, since some models give every class a fair score wherever there is an object.
  const contrast = (habits.standing(weight) ** 0.25 * weight) / (weight + own);
  const habit = 1 + 20 * habits.confusionRate(label);
  const strength = (contrast * Math.sqrt(habits.company(detection.classId, others))) / habit;
  return [{ kind: 'class', strength, object, detection }];
}

function looseBox({ object, tight, near }: LabelEvidence, { habits }: Scene): Suspicion[] {
  if (!near || near.weight <= tight || near.detection.score < LEAST_SUGGESTION) return [];
  const { detection, weight } = near;
  const misfit = ramp(iouOf(detection.box, object.box), 0.75, 0.6);
  return [
    {
      kind: 'loose',
      strength: habits.standing(weight) * (1 - tight / weight) ** 4 * misfit,
      object,
      detection,
    },
  ];
}

function boxOnNothing(label: LabelEvidence, { image, habits }: Scene): Suspicion[] {
  if (label.object.difficult) return [];
  const absence = ramp(Math.log(label.trace), Math.log(AMPLE_TRACE), Math.log(LEAST_TRACE));
  const strength = absence / (1 + 3 * habits.missRate(label, image.sample));
  return [{ kind: 'spurious', strength, object: label.object }];
}

const secondBox = ({ object, repeat }: LabelEvidence): Suspicion[] => [
  { kind: 'duplicate', strength: ramp(repeat, 0.8, 1), object },
];

function missingBox({ detection, nesting }: Stray, { habits, present }: Scene): Suspicion {
  const fit = (1 - nesting ** 2 / 2) * Math.sqrt(habits.company(detection.classId, present));
  return { kind: 'missing', strength: habits.standing(detection.score) * fit, detection };
}

/** At most one for each label and for each detection. */
function suspicionsIn(image: Evidence, habits: Habits): Suspicion[] {
  const scene = { image, habits, present: classesIn(image) };
  const ofLabels = image.labels
    .map((label) =>
      [secondBox, wrongClass, looseBox, boxOnNothing]
        .flatMap((suspect) => suspect(label, scene))
        .reduce((best, next) => (next.strength > best.strength ? next : best)),
    )
    .filter(({ strength }) => strength >= LEAST_STRENGTH);
  const suggested = new Set(ofLabels.map(({ detection }) => detection));
  const ofStrays = image.strays
    .filter(({ detection }) => !suggested.has(detection))
    .map((stray) => missingBox(stray, scene));
  return ofLabels.concat(ofStrays.filter(({ strength }) => strength >= LEAST_STRENGTH));
}

const byScore = (a: Mistake, b: Mistake): number => b.score - a.score;

/** Many rows of one kind in one image mostly have one cause, such as a scene that defeats the model. The first shows it. */
function discountRepeats(mistakes: Mistake[]): Mistake[] {
  const counts = new Tally<Mistake['kind']>();
  return mistakes.sort(byScore).map((mistake) => {
    counts.add(mistake.kind);
    return { ...mistake, score: mistake.score / Math.sqrt(counts.count(mistake.kind)) };
  });
}

const subjectOf = ({ object, detection }: Suspicion) => (object ?? detection) as LabelledObject | ScoredBox;

/** Some classes have no clear outline, or look like much else. The other kinds have allowed for their class already. */
function discountUsual(byImage: readonly Suspicion[][], habits: Habits): Suspicion[][] {
  const keyOf = (suspicion: Suspicion): string => `${suspicion.kind} ${subjectOf(suspicion).classId}`;
  const totals = new Tally<string>();
  for (const suspicion of byImage.flat()) totals.add(keyOf(suspicion), suspicion.strength ** 2);
  const discounted = (suspicion: Suspicion): Suspicion => {
    const { kind, strength } = suspicion;
    if (kind !== 'loose' && kind !== 'missing') return suspicion;
    const others = totals.count(keyOf(suspicion)) - strength ** 2;
    const rate = habits.perLabel(others, subjectOf(suspicion).classId);
    return { ...suspicion, strength: strength / (1 + 4 * rate) };
  };
  return byImage.map((suspicions) => suspicions.map(discounted));
}

function toMistake(suspicion: Suspicion, sample: Sample, classes: readonly string[]): Mistake {
  const { kind, strength, object, detection } = suspicion;
  const { box } = subjectOf(suspicion);
  return {
    file: sample.file,
    kind,
    box,
    label: object ? classes[object.classId] : null,
    suggestion: detection
      ? { label: classes[detection.classId], box: detection.box, score: detection.score }
      : null,
    score: strength * Math.min(1, relativeSide(box, sample) / FULL_SIDE) ** 0.7,
  };
}

/** The disagreements in a data set's images, the likeliest mistake first. */
export function rankMistakes(images: readonly Evidence[], classes: readonly string[]): Mistake[] {
  const habits = new Habits(images);
  const byImage = images.map((image) => suspicionsIn(image, habits));
  return discountUsual(byImage, habits)
    .map((suspicions, index) => suspicions.map((each) => toMistake(each, images[index].sample, classes)))
    .flatMap(discountRepeats)
    .sort(byScore);
}
