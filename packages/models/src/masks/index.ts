export { pasteMask } from './paste.ts';
export { type MaskedObject, type MaskGrid, packMasks } from './targets.ts';
