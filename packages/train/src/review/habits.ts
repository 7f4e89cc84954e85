// How a model usually does on a data set. A disagreement is suspect as far as it departs from that.
import { areaOf, type Box, type ImageSize } from '@det/core';
import type { Evidence, LabelEvidence } from './evidence.ts';

/** The side of a square of the box's area, as a share of the image's. */
export const relativeSide = (box: Box, { width, height }: ImageSize): number =>
  Math.sqrt(areaOf(box) / (width * height));

/** Each estimate starts as if from this many labels, so that a small data set gives no extreme one. */
const PRIOR = { scores: 10, labels: 20, size: 10, missed: 0.5, classMisses: 2 };
const SCORE_STEPS = 1000;
const MISSED_BELOW = 0.02;
const CONFUSED_ABOVE = 0.1;

export class Tally<Key> extends Map<Key, number> {
  count = (key: Key): number => this.get(key) ?? 0;
  add(key: Key, amount: number | boolean = 1): void {
    this.set(key, this.count(key) + Number(amount));
  }
}

const isMissed = ({ own }: LabelEvidence): boolean => own < MISSED_BELOW;
const isConfused = ({ own, rival }: LabelEvidence): boolean =>
  (rival?.weight ?? 0) > Math.max(own, CONFUSED_ABOVE);
const pairOf = ({ object, rival }: LabelEvidence): string => `${object.classId} ${rival?.detection.classId}`;

const octaveOf = ({ object }: LabelEvidence, image: ImageSize): number =>
  Math.round(Math.log2(10 * relativeSide(object.box, image)));

export const classesIn = ({ labels }: Evidence): number[] => [
  ...new Set(labels.map(({ object }) => object.classId)),
];

export class Habits {
  /** How many confirmed detections lie below each step of the score. */
  readonly #below = new Float64Array(SCORE_STEPS + 2);
  readonly #images: number;
  readonly #labels = { byClass: new Tally<number>(), byOctave: new Tally<number>() };
  readonly #missed = { byClass: new Tally<number>(), byOctave: new Tally<number>() };
  /** By class: how many misses its objects' sizes alone would explain. */
  readonly #expectedMisses = new Tally<number>();
  /** By pairs of classes. */
  readonly #confusions = new Tally<string>();
  readonly #imagesWith = new Tally<string>();

  constructor(images: readonly Evidence[]) {
    this.#images = images.length;
    for (const image of images) this.#count(image);
    for (let step = 1; step < this.#below.length; step++) this.#below[step] += this.#below[step - 1];
    for (const { labels, sample } of images)
      for (const label of labels)
        this.#expectedMisses.add(label.object.classId, this.#missRateAtSize(label, sample));
  }

  /** The share of its right detections that the model scores lower. Unlike a score, it means the same in every model. */
  standing(score: number): number {
    const below = this.#below[Math.floor(Math.min(score, 1) * SCORE_STEPS)];
    return (below + PRIOR.scores * score) / (this.#below[SCORE_STEPS + 1] + PRIOR.scores);
  }

  /** How often it takes other objects of this label's class for its rival's. */
  confusionRate(label: LabelEvidence): number {
    const others = this.#confusions.count(pairOf(label)) - Number(isConfused(label));
    return this.perLabel(others, label.object.classId);
  }

  /** A count as a rate among the labels of a class. */
  perLabel(count: number, classId: number): number {
    return count / (this.#labels.byClass.count(classId) + PRIOR.labels);
  }

  /** About how often it misses other objects of this label's class and size altogether. */
  missRate(label: LabelEvidence, image: ImageSize): number {
    const { classId } = label.object;
    const missed = this.#missed.byClass.count(classId) - Number(isMissed(label)) + PRIOR.classMisses;
    return (
      (this.#missRateAtSize(label, image) * missed) /
      (this.#expectedMisses.count(classId) + PRIOR.classMisses)
    );
  }

  /** 1, or less where a class is labelled beside each of the `others` more seldom than chance would have it. */
  company(classId: number, others: readonly number[]): number {
    const together = (a: number, b = a): number => this.#imagesWith.count(`${a} ${b}`);
    const lift = (other: number): number =>
      (together(classId, other) + 1) / ((together(classId) * together(other)) / this.#images + 1);
    return others.length > 0 ? Math.min(1, Math.max(...others.map(lift))) : 1;
  }

  #missRateAtSize(label: LabelEvidence, image: ImageSize): number {
    const octave = octaveOf(label, image);
    return (
      (this.#missed.byOctave.count(octave) + PRIOR.missed) /
      (this.#labels.byOctave.count(octave) + PRIOR.size)
    );
  }

  #count(image: Evidence): void {
    for (const score of image.confirmed) this.#below[Math.floor(Math.min(score, 1) * SCORE_STEPS) + 1]++;
    const present = classesIn(image);
    for (const a of present) for (const b of present) this.#imagesWith.add(`${a} ${b}`);
    for (const label of image.labels) {
      const { object } = label;
      const octave = octaveOf(label, image.sample);
      this.#labels.byClass.add(object.classId);
      this.#labels.byOctave.add(octave);
      this.#missed.byClass.add(object.classId, isMissed(label));
      this.#missed.byOctave.add(octave, isMissed(label));
      if (isConfused(label)) this.#confusions.add(pairOf(label));
    }
  }
}
