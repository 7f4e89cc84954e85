import type { Network } from '@det/models';
import type { LearntField } from './field.ts';
import { keypointsField } from './keypoints.ts';
import { maskField } from './mask.ts';

export const fields: readonly LearntField[] = [maskField, keypointsField];

/** The fields that a network learns, and so predicts. */
export const fieldsOf = ({ learnsFrom }: Pick<Network, 'learnsFrom'>): LearntField[] =>
  fields.filter(({ target }) => learnsFrom?.includes(target));

/** Why a network's training images cannot be mirrored, if they cannot. */
export const mirrorFaultOf = (network: Pick<Network, 'learnsFrom' | 'fieldSettings'>): string | undefined =>
  fieldsOf(network)
    .map((field) => field.mirrorFault?.(network.fieldSettings ?? {}))
    .find(Boolean);
