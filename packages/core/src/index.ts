export type { DType, TypedArray } from '@det/native';
export { areaOf, type Box, iouOf } from './boxes/box.ts';
export { BoxCoder } from './boxes/coder.ts';
export {
  boxAreas,
  boxCentres,
  boxesFromCentres,
  boxIou,
  boxSizes,
  clipBoxes,
  generalisedIou,
  shorterSides,
} from './boxes/geometry.ts';
export { broadcast } from './compiler/broadcast.ts';
export type { Arguments, Compiled, CompileOptions, HostTensor, Ragged, Results } from './compiler/compile.ts';
export { compile, evaluateTensors } from './compiler/compile.ts';
export { describeGpu, type GpuStatus } from './compiler/gpu.ts';
export { MemoryError } from './compiler/memory-limit.ts';
export { measurePeak, type Peak } from './compiler/peak.ts';
export type { Program, Timing } from './compiler/program.ts';
export type { EngineOptions, Target } from './compiler/target.ts';
export { cpuPaths, resolveTarget } from './compiler/target.ts';
export * from './distributed/index.ts';
export { DetError, type ErrorCode } from './errors/error.ts';
export { gradients } from './graph/autograd.ts';
export { where } from './graph/elementwise.ts';
export { concat } from './graph/layout.ts';
export { logSoftmax, softmax } from './graph/reduction.ts';
export { formatShape, roundUp, type Shape, sameShape } from './graph/shape.ts';
export { arange, full, tensor } from './graph/sources.ts';
export { Tensor, type Value } from './graph/tensor.ts';
export { isTraining } from './graph/trace.ts';
export { Variable, type VariableOptions } from './graph/variable.ts';
export * from './image/index.ts';
export { type Activation, activate } from './layers/activation.ts';
export { Conv2d, type Conv2dOptions, Linear } from './layers/convolution.ts';
export { Module } from './layers/module.ts';
export { BatchNorm, type BatchNormOptions, GroupNorm, LayerNorm } from './layers/norm.ts';
export { binaryCrossEntropy, crossEntropy, focalLoss, smoothL1 } from './losses.ts';
export * from './masks/index.ts';
export { allReduce, allReduceInBuckets } from './ops/all-reduce.ts';
export { type AttentionOptions, attention } from './ops/attention.ts';
export { type CascadeTensors, type ScanOptions, scanCascade } from './ops/cascade.ts';
export { type ConvolutionOptions, conv2d, conv2dTransposed, matmul } from './ops/convolution.ts';
export { deformableSum } from './ops/deformable.ts';
export { dotRows } from './ops/dot-rows.ts';
export { countRows, gather, oneHot, scatterAdd } from './ops/indexing.ts';
export { averagePool2d, maxPool2d, type PoolOptions } from './ops/pooling.ts';
export { type PrepareOptions, prepareImages } from './ops/prepare-images.ts';
export { resize } from './ops/resample.ts';
export { type RoiAlignOptions, roiAlign } from './ops/roi-align.ts';
export { positionSensitivePool, pyramidPool, type RoiPoolOptions, roiPool } from './ops/roi-pool.ts';
export { assign, IGNORED, type MatchOptions, match, NOTHING, nms, topK, uniform } from './ops/selection.ts';
export type { Pair } from './ops/window.ts';
export { parseOptions } from './options.ts';
export { type SelectiveSearchOptions, selectiveSearch } from './proposals/selective-search.ts';
export { Random, seedOf } from './random.ts';
export type { StoredTensor } from './weights/dtypes.ts';
export { readTensors } from './weights/read-tensors.ts';
export type { Safetensors } from './weights/safetensors.ts';
export { readSafetensors, readSafetensorsMetadata, writeSafetensors } from './weights/safetensors.ts';
