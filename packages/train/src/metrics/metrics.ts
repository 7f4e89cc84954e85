import type { Box } from '@det/core';
import type { FieldValues } from '@det/models/internal';
import type { LearntField } from '../fields/field.ts';
import { fields } from '../fields/fields.ts';

/** A detection to score. `classId` indexes the data set's classes; the box is in pixels of the upright image. */
export interface ScoredBox extends FieldValues {
  classId: number;
  score: number;
  box: Box;
}

/**
 * Average precision and recall as fractions. A figure is null where it is undefined: no object falls in its
 * size range, its IoU threshold was not evaluated, or the metric has no such figure.
 */
export interface Figures {
  ap: number | null;
  ap50: number | null;
  ap75: number | null;
  apSmall: number | null;
  apMedium: number | null;
  apLarge: number | null;
  ar1: number | null;
  ar10: number | null;
  /** Recall at the detection limit, which is 100 unless `maxDetections` says otherwise. */
  ar100: number | null;
  arSmall: number | null;
  arMedium: number | null;
  arLarge: number | null;
  /** For keypoints: recall at an OKS of 0.5 and of 0.75. */
  ar50?: number | null;
  ar75?: number | null;
}

/** The figures of each instance field that both the detections and the labels have, under the field's name. */
export type FieldFigures = Partial<Record<keyof FieldValues, Figures>>;

/** The fields that were scored, each with its figures. */
export const scoredFields = (all: FieldFigures): (LearntField & { figures: Figures })[] =>
  fields.flatMap((field) => {
    const figures = all[field.name];
    return figures ? { ...field, figures } : [];
  });

/** One class's figures: those of its boxes, and within them those of its fields. */
export interface ClassFigures extends Figures, FieldFigures {
  name: string;
  /** How many objects there were to find; ignored ones are not counted. */
  objects: number;
}

export interface Metrics extends FieldFigures {
  /** Each figure's mean over the classes for which it is defined. */
  box: Figures;
  /** In the order of the data set's classes. */
  classes: ClassFigures[];
}

/** Figures with every entry undefined. */
export const NO_FIGURES: Readonly<Figures> = {
  ap: null,
  ap50: null,
  ap75: null,
  apSmall: null,
  apMedium: null,
  apLarge: null,
  ar1: null,
  ar10: null,
  ar100: null,
  arSmall: null,
  arMedium: null,
  arLarge: null,
};

/** The mean of the values that are defined, or null when none is. */
export function mean(values: readonly (number | null)[]): number | null {
  const defined = values.filter((value) => value !== null);
  return defined.length === 0 ? null : defined.reduce((sum, value) => sum + value) / defined.length;
}

/** The three AP figures, from one AP for each IoU threshold. */
export function precisionFigures(
  thresholds: readonly number[],
  precisions: readonly number[],
): Pick<Figures, 'ap' | 'ap50' | 'ap75'> {
  const at = (threshold: number) => precisions[thresholds.indexOf(threshold)] ?? null;
  return { ap: mean(precisions), ap50: at(0.5), ap75: at(0.75) };
}
