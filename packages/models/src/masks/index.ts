export { MaskHead } from './mask-head.ts';
export { pasteMask } from './paste.ts';
export { type MaskedObject, type MaskGrid, maskTargets, packMasks } from './targets.ts';
