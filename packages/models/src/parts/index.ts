// @det/models/parts: more backbones, necks, heads and losses to compose a detector from.
export { coarsestStride, unitNormalisation } from '../network/backbone.ts';
export { anchorOptions } from './anchors.ts';
export { backboneOptions, createBackbone } from './backbones/backbones.ts';
export { Branches } from './backbones/branches.ts';
export { DarknetBackbone } from './backbones/darknet.ts';
export { InceptionResNetV2 } from './backbones/inception-resnet.ts';
export { applyDilatedLastStage, applyLastStage, dilatedTrunkMap } from './backbones/later-stages.ts';
export { type CreateLayer, maxPooling, normedLayers } from './backbones/layers.ts';
export { type BackboneStage, StagedBackbone } from './backbones/staged.ts';
export { Trunk, trunkMap, trunkMaps, trunkStride } from './backbones/trunk.ts';
export { Vgg16 } from './backbones/vgg.ts';
export { squaredBoxLoss } from './box-loss.ts';
export { cellCorners } from './cells.ts';
export { applyLayers, type Layer } from './chain.ts';
export { matchCrowds } from './crowds.ts';
export { type LayerPlan, LayerStack } from './darknet/layer-stack.ts';
export * as darknetLayers from './darknet/layers.ts';
export { fitMap, withEvenSides } from './fit-map.ts';
export { focalClassLoss, priorBias } from './focal.ts';
export { hardNegativeLoss, hardNegativeOptions } from './hard-negatives.ts';
export { BoxHead } from './heads/box-head.ts';
export type { DenseOptions } from './heads/dense-layers.ts';
export { mineRegions, type SampledRegions, sampleRegions } from './heads/region-sampling.ts';
export {
  predictRegions,
  type RegionScores,
  refineRegions,
  regionLoss,
  regionLosses,
} from './heads/region-scores.ts';
export { Rpn, type RpnOptions } from './heads/rpn.ts';
export { imagePyramid } from './image-pyramid.ts';
export { MaskHead } from './masks/mask-head.ts';
export { maskTargets } from './masks/targets.ts';
export { type CreateNorm, Deconvolutions } from './necks/deconvolution.ts';
export { Fpn, type FpnOptions } from './necks/fpn.ts';
export { type ModulationOptions, TopDownModulation } from './necks/modulation.ts';
export { Upsampler, type UpsamplerOptions } from './necks/upsampler.ts';
export {
  bestOfEachClass,
  bestScores,
  candidatesPerLevel,
  foregroundScores,
  joinRows,
  nmsSchema,
} from './postprocess.ts';
export { ResidualBlock } from './residual-block.ts';
export { countRegions, poolFromPyramid, poolRegions, wholeImages } from './roi-pooling.ts';
export { type SamplingOptions, sampleBalanced } from './sampling.ts';
