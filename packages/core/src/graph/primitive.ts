import type { StepName } from './elementwise.ts';
import type { Tensor } from './tensor.ts';
import type { View } from './view.ts';

/**
 * The gradient of the loss with respect to input `index` of `node`, given `gradient`, that with respect to
 * the node. It is undefined for inputs that take none.
 */
export type GradientRule = (gradient: Tensor, node: Tensor, index: number) => Tensor | undefined;

export type ViewName = 'broadcast' | 'detach' | 'reshape' | 'slice' | 'transpose';

/** The kernels that a network's `predict` may call. Each needs a rule for ONNX. */
export type InferenceKernel =
  | 'attention'
  | 'concat'
  | 'convolution'
  | 'convolutionDataGradient'
  | 'deformableSum'
  | 'dotRows'
  | 'gather'
  | 'maxPool'
  | 'nms'
  | 'reduce'
  | 'resample'
  | 'roiAlign'
  | 'roiPool'
  | 'topK';

type TrainingKernel =
  | 'allReduce'
  | 'assign'
  | 'attentionGradient'
  | 'convolutionFilterGradient'
  | 'deformablePointGradient'
  | 'deformableValueGradient'
  | 'match'
  | 'maxPoolGradient'
  | 'roiAlignGradient'
  | 'roiPoolGradient'
  | 'scatterAdd'
  | 'uniform';

/** Only the compiler's passes make these. */
type FusedKernel =
  | 'convolutionBlock'
  | 'moments'
  | 'packFilter'
  | 'packPlanarFilter'
  | 'planarConvolution'
  | 'packQuantizedFilter'
  | 'quantizedConvolution';

export type KernelName = InferenceKernel | TrainingKernel | FusedKernel | 'prepareImages' | 'scanCascade';

/** What a node of the graph does. Its kind tells the compiler how to run it. */
export type Primitive = { readonly gradient?: GradientRule } & (
  | /** Data that enters the graph. */ {
      readonly kind: 'source';
      readonly name: 'argument' | 'formula' | 'number' | 'stored';
    }
  | /** Another way to read its input, at no cost. */ {
      readonly kind: 'view';
      readonly name: ViewName;
      view(input: View, node: Tensor): View;
    }
  | /** The operation of this name in the elementwise kernel. */ {
      readonly kind: 'step';
      readonly name: StepName;
    }
  | /** The native kernel of this name, which takes the node's inputs and attributes. */ {
      readonly kind: 'kernel';
      readonly name: KernelName;
    }
);
