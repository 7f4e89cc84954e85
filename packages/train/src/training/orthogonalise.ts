import { arange, concat, conv2d, matmul, type Tensor } from '@det/core';

/** Jordan et al.'s quintic. Each use multiplies a small singular value by 3.4, and leaves a large one near 1. */
const [linear, cubic, quintic] = [3.4445, -4.775, 2.0315];
/** The work for each weight grows with the rows that are made orthogonal to each other. */
const blockRows = 128;

/** `a` [M, K] and `b` [N, K] give a·bᵀ. */
const rowProducts = (a: Tensor, b: Tensor): Tensor =>
  conv2d(a.unsqueeze(1).unsqueeze(1), b.unsqueeze(1).unsqueeze(1)).reshape([a.shape[0], b.shape[0]]);

/**
 * Two Newton–Schulz steps. They work on the small matrix x·xᵀ, so `x` itself takes part in two products and not four.
 * With more steps at once, the rounding of 16-bit products would grow without bound.
 */
function stepTwice(x: Tensor): Tensor {
  const rows = arange(x.shape[0]);
  const identity = rows.unsqueeze(1).equal(rows.unsqueeze(0));
  const factorOf = (gram: Tensor): Tensor =>
    identity.mul(linear).add(gram.mul(cubic)).add(rowProducts(gram, gram).mul(quintic));
  // All of these are symmetric.
  const gram = rowProducts(x, x);
  const first = factorOf(gram);
  const second = factorOf(rowProducts(rowProducts(first, gram), first));
  return matmul(rowProducts(second, first), x);
}

/**
 * `filter` [outputs, …] as a matrix, with the singular values of each block of rows brought near to 1 and then scaled
 * so that a block of full rank has entries of about 1.
 */
export function orthogonalise(filter: Tensor): Tensor {
  const matrix = filter.reshape([filter.shape[0], -1]);
  const [rows, columns] = matrix.shape;
  const count = Math.ceil(rows / blockRows);
  const startOf = (block: number): number => Math.round((block * rows) / count);
  const blocks = Array.from({ length: count }, (_, at) => {
    const block = matrix.slice(0, startOf(at), startOf(at + 1));
    const unit = block.div(block.square().sum().sqrt().add(1e-12));
    return stepTwice(stepTwice(unit)).mul(Math.sqrt(Math.max(block.shape[0], columns)));
  });
  return concat(blocks, 0).reshape(filter.shape);
}
