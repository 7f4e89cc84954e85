import type { BackboneName } from '../../parts/backbones/backbones.ts';
import type { Variant } from '../variant.ts';
import { type DFineOptions, dFine, type Scale } from './d-fine.ts';

const sized = (scale: Scale, ownBackbone: BackboneName) =>
  ({
    family: 'd-fine',
    architecture: dFine,
    config: { scale },
    ownBackbone,
    listed: [],
  }) satisfies Variant<DFineOptions>;

export const dFineVariants = {
  'd-fine-n-*': sized('n', 'hgnet-v2-b0'),
  'd-fine-s-*': sized('s', 'hgnet-v2-b0'),
  'd-fine-m-*': sized('m', 'hgnet-v2-b2'),
  'd-fine-l-*': sized('l', 'hgnet-v2-b4'),
  'd-fine-x-*': sized('x', 'hgnet-v2-b5'),
};
