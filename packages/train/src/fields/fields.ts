import type { Network } from '@det/models';
import type { LearntField } from './field.ts';
import { maskField } from './mask.ts';

export const fields: readonly LearntField[] = [maskField];

/** The fields that a network learns, and so predicts. */
export const fieldsOf = ({ learnsFrom }: Pick<Network, 'learnsFrom'>): LearntField[] =>
  fields.filter(({ target }) => learnsFrom?.includes(target));
