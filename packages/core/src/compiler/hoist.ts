import { hash } from 'node:crypto';
import { formulaOf, isFormula, storedUnder } from '../graph/formula.ts';
import { sourceOf, storageOf, storedIn } from '../graph/sources.ts';
import { bytesOf, Storage } from '../graph/storage.ts';
import { Tensor } from '../graph/tensor.ts';
import { isAllReduce } from '../ops/all-reduce.ts';
import { rewrite } from './rewrite.ts';
import { signatureOf } from './simplify.ts';

/** A value that depends only on stored tensors, such as a packed filter with batch norm folded in. */
export class Derived {
  readonly stored: Tensor;
  readonly #sources: Storage[];
  /** The sources' version when the stored value was computed. */
  computedAt: number | undefined;

  constructor(readonly expression: Tensor) {
    this.stored = new Tensor(
      storedIn(new Storage(bytesOf(expression))),
      [],
      expression.shape,
      expression.dtype,
    );
    this.#sources = storedUnder([expression]).map((node) => storageOf(node) as Storage);
  }

  get version(): number {
    return this.#sources.reduce((sum, { version }) => sum + version, 0);
  }

  /** Releases the value if it comes from memory that has been released. Any other may still serve other programs. */
  releaseIfOrphaned(): void {
    if (this.#sources.some(({ isReleased }) => isReleased)) storageOf(this.stored)?.release();
  }
}

/** `roots` with each formula written out just before it is read, so that few of their values need memory at once. */
export function expandFormulas(roots: readonly Tensor[]): Tensor[] {
  const expand = (node: Tensor): Tensor => {
    const formula = formulaOf(node);
    return formula ? rewrite([formula.expression], (each) => each)[0] : node;
  };
  return rewrite(roots, (node) =>
    node.inputs.some((input) => input && formulaOf(input))
      ? node.withInputs(node.inputs.map((input) => input && expand(input)))
      : node,
  ).map(expand);
}

/** Programs share a derived value for as long as one of them is alive. */
const shared = new Map<string, WeakRef<Derived>>();
const registry = new FinalizationRegistry<string>((key) => {
  if (!shared.get(key)?.deref()) shared.delete(key);
});

function derive(key: string, expression: Tensor): Derived {
  let derived = shared.get(key)?.deref();
  if (!derived) {
    derived = new Derived(expression);
    shared.set(key, new WeakRef(derived));
    registry.register(derived, key);
  }
  return derived;
}

/**
 * Takes out the work that gives the same result on every run, which is all that depends neither on an argument
 * nor on other ranks nor on one of the `changing` tensors. `path` is part of the key, since packed layouts differ by it.
 */
export function hoist(
  roots: readonly Tensor[],
  changing: ReadonlySet<Tensor>,
  path: string,
): { roots: Tensor[]; derived: Derived[] } {
  const keys = new Map<Tensor, string>();
  /** Arithmetic on plain numbers is cheaper to repeat than to read back. */
  const readsMemory = new Set<Tensor | undefined>();
  const derived = new Set<Derived>();

  const replace = (node: Tensor): Tensor => {
    const key = keys.get(node);
    if (!key || !readsMemory.has(node) || storageOf(node)) return node;
    if (node.primitive.kind === 'view') return node.withInputs([replace(node.input(0))]);
    const value = derive(path + key, node);
    derived.add(value);
    return value.stored;
  };

  const rewritten = rewrite(roots, (node) => {
    const varies =
      changing.has(node) ||
      isAllReduce(node) ||
      sourceOf(node)?.name === 'argument' ||
      node.inputs.some((input) => input && !keys.has(input));
    if (varies)
      return sourceOf(node) ? node : node.withInputs(node.inputs.map((input) => input && replace(input)));
    // A source's signature is short already.
    const signature = signatureOf(node, (input) => keys.get(input));
    keys.set(node, sourceOf(node) ? signature : hash('sha1', signature));
    if (storageOf(node) || isFormula(node) || node.inputs.some((input) => readsMemory.has(input)))
      readsMemory.add(node);
    return node;
  });
  return { roots: rewritten.map(replace), derived: [...derived] };
}
