import type { Tensor } from './tensor.ts';
import type { View } from './view.ts';

/**
 * The gradient of the loss with respect to input `index` of `node`, given `gradient`, that with respect to
 * the node. It is undefined for inputs that take none.
 */
export type GradientRule = (gradient: Tensor, node: Tensor, index: number) => Tensor | undefined;

/** What a node of the graph does. Its kind tells the compiler how to run it. */
export type Primitive = { readonly name: string; readonly gradient?: GradientRule } & (
  | /** Data that enters the graph. */ { readonly kind: 'source' }
  | /** Another way to read its input, at no cost. */ {
      readonly kind: 'view';
      view(input: View, node: Tensor): View;
    }
  | /** The operation of this name in the elementwise kernel. */ { readonly kind: 'step' }
  | /** The native kernel of this name, which takes the node's inputs and attributes. */ {
      readonly kind: 'kernel';
    }
);
