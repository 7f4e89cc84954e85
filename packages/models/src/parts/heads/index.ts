export { BoxHead } from './box-head.ts';
export type { DenseOptions } from './dense-layers.ts';
export { mineRegions, type SampledRegions, sampleRegions } from './region-sampling.ts';
export {
  predictRegions,
  type RegionScores,
  refineRegions,
  regionLoss,
  regionLosses,
} from './region-scores.ts';
export { Rpn, type RpnOptions } from './rpn.ts';
export { Subnet, type SubnetOptions } from './subnet.ts';
