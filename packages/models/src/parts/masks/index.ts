export { pasteMask } from '../../inference/paste.ts';
export { MaskHead } from './mask-head.ts';
export { type MaskedObject, type MaskGrid, maskTargets, packMasks } from './targets.ts';
