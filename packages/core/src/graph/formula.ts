// Expressions of weights alone, such as a filter with its norm folded in. They are the same for every input shape and
// make up most of a network's nodes, so a layer builds them once, and the compiler takes each as a single node.

import { nodesOf } from './order.ts';
import { type Source, storageOf } from './sources.ts';
import { Tensor } from './tensor.ts';

export interface Formula {
  readonly expression: Tensor;
  /** The source that takes the expression's place while a program is compiled. */
  readonly standIn: Tensor;
  /** The stored tensors that the expression reads. */
  readonly stored: readonly Tensor[];
}

const standingIn: Source = { kind: 'source', name: 'formula' };
const formulas = new WeakMap<Tensor, Formula>();

/** The formula of which `node` is the expression or the stand-in. */
export const formulaOf = (node: Tensor): Formula | undefined => formulas.get(node);

export const isFormula = (node: Tensor): boolean => formulas.has(node);

/** The stored tensors that `roots` need. One that several formulas read is listed for each. */
export function storedUnder(roots: readonly Tensor[]): Tensor[] {
  const stored: Tensor[] = [];
  for (const node of nodesOf(roots, isFormula)) {
    if (storageOf(node)) stored.push(node);
    else stored.push(...(formulaOf(node)?.stored ?? []));
  }
  return stored;
}

/** Marks an expression that many traces will use, and that holds only stored tensors, numbers, views and elementwise steps. */
export function asFormula(expression: Tensor): Tensor {
  const standIn = new Tensor(standingIn, [], expression.shape, expression.dtype);
  const formula = { expression, standIn, stored: storedUnder([expression]) };
  formulas.set(expression, formula).set(standIn, formula);
  return expression;
}
