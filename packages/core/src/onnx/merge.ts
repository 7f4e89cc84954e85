// A trace has fixed shapes, and a file must take images of any. So a network is traced for each canvas, and those
// graphs, the cases, are merged. They mostly differ in constants, such as a shape or the positions of anchors, which
// become tables. Where they differ in operations, an `If` holds each side until they agree again.

import { sameShape } from '../graph/shape.ts';
import { groupBy } from '../group-by.ts';
import {
  type Constant,
  constant,
  contentOf,
  type Expression,
  expressionsOf,
  integers,
  type Operation,
  operation,
  scalar,
} from './expression.ts';

/** An expression of each case, by its number. Only those of a scope's cases count. */
type Members = readonly Expression[];

/** The main graph, or a branch within it, with the cases that run it. */
interface Scope {
  readonly cases: readonly number[];
  readonly depth: number;
  /** Where its `If` stands, and what that gives. */
  readonly fork?: { scope: Scope; members: Members };
}

/** Lower for operands than for what reads them. */
const rankOf = (members: Members, { cases }: Scope): number =>
  cases.reduce((sum, at) => sum + (members[at].kind === 'operation' ? members[at].id : 0), 0);

/** Whether `reader` may use the merged `members` of `owner`. A branch may use only what precedes its `If`. */
function canUse(reader: Scope, owner: Scope, members: Members): boolean {
  if (reader === owner) return true;
  const { fork } = reader;
  if (!fork) return false;
  if (fork.scope !== owner) return canUse(fork.scope, owner, members);
  return rankOf(members, owner) < rankOf(fork.members, owner);
}

const isWeight = (value: Expression | undefined): value is Constant & { isWeight: true } =>
  value?.kind === 'constant' && value.isWeight === true;

const signatures = new WeakMap<Expression, string>();

/** Equal for expressions that one can stand for, once their operands are merged. */
function signatureOf(value: Expression): string {
  if (value.kind === 'input') return value.name;
  if (value.kind === 'constant') return isWeight(value) ? contentOf(value) : value.type + value.shape.length;
  let signature = signatures.get(value);
  if (!signature) {
    const operands = value.inputs.map((input) => (isWeight(input) ? contentOf(input) : Boolean(input)));
    signature = JSON.stringify([value.operator, value.attributes, operands]);
    signatures.set(value, signature);
  }
  return signature;
}

/** `items` in lists of those with equal keys, in the order of their first. */
/** The operations that read weights, by their signature, in the order in which they were traced. */
function layersOf(roots: readonly Expression[]): Map<string, Operation[]> {
  const layers = expressionsOf(roots).filter(
    (value): value is Operation => value.kind === 'operation' && value.inputs.some(isWeight),
  );
  return groupBy(
    layers.sort((a, b) => a.id - b.id),
    signatureOf,
  );
}

/** Where a reshape's cases differ in one extent, −1 serves them all, and a runtime can still infer the others. */
function commonShape(shapes: readonly Expression[]): Constant | undefined {
  if (!shapes.every((shape) => shape.kind === 'constant')) return undefined;
  const [first, ...others] = shapes.map(({ values }) => [...values]);
  const common = first.map((extent, axis) => (others.every((other) => other[axis] === extent) ? extent : -1));
  const fits = others.every(({ length }) => length === first.length);
  return fits && common.indexOf(-1) === common.lastIndexOf(-1) ? integers(common) : undefined;
}

class Merger {
  readonly #main: Scope;
  readonly #layers: Map<string, Operation[]>[];
  /** Under each of its members. */
  readonly #merged = new Map<Expression, { members: Members; scope: Scope; result: Operation }[]>();
  readonly #tables = new Map<string, Expression>();
  /** Operands still to merge, by their scope's depth. Outer ones go first, so that a branch finds them done. */
  readonly #pending: (() => void)[][] = [];
  readonly #selector: Expression;

  constructor(cases: readonly (readonly Expression[])[], selector: Expression) {
    this.#main = { cases: [...cases.keys()], depth: 0 };
    this.#layers = cases.map(layersOf);
    this.#selector = this.merge(cases.map(() => selector));
  }

  /** An expression that, in each case of `scope`, has the value of that case's member. `finish` completes it. */
  merge(members: Members, scope: Scope = this.#main): Expression {
    const first = members[scope.cases[0]];
    const sides = [...groupBy(scope.cases, (at) => signatureOf(members[at])).values()];
    if (sides.length === 1 && first.kind === 'input') return first;
    if (sides.length === 1 && first.kind === 'constant') {
      const constants = members.map(() => first);
      for (const at of scope.cases) constants[at] = members[at] as Constant;
      return this.#lookUp(constants);
    }
    const known = this.#merged
      .get(first)
      ?.find(
        (entry) =>
          scope.cases.every((at) => entry.members[at] === members[at]) &&
          canUse(scope, entry.scope, entry.members),
      );
    if (known) return known.result;
    const layer = scope.fork && sides.length === 1 && this.#sameLayer(members, scope);
    if (layer && canUse(scope, this.#main, layer)) return this.merge(layer);

    const result = sides.length === 1 ? this.#join(members, scope) : this.#fork(members, scope, sides);
    const entry = { members, scope, result };
    for (const member of new Set(scope.cases.map((at) => members[at]))) {
      if (!this.#merged.get(member)?.push(entry)) this.#merged.set(member, [entry]);
    }
    return result;
  }

  finish(): void {
    const next = () => this.#pending.find((tasks) => tasks?.length > 0)?.pop();
    for (let task = next(); task; task = next()) task();
  }

  #create(scope: Scope, operator: string, attributes?: Operation['attributes']): Operation {
    return { ...operation(operator, [], attributes), branch: scope.fork && scope };
  }

  #later({ depth }: Scope, task: () => void): void {
    this.#pending[depth] ??= [];
    this.#pending[depth].push(task);
  }

  #join(members: Members, scope: Scope): Operation {
    const { operator, attributes, inputs } = members[scope.cases[0]] as Operation;
    const result = this.#create(scope, operator, attributes);
    this.#later(scope, () => {
      result.inputs = inputs.map((input, position) => {
        if (!input) return undefined;
        const operands = members.map(
          (member) => (member as Operation | undefined)?.inputs?.[position],
        ) as Members;
        const isShape = operator === 'Reshape' && position === 1;
        return (isShape && commonShape(scope.cases.map((at) => operands[at]))) || this.merge(operands, scope);
      });
    });
    return result;
  }

  /** Halving the sides keeps the nesting within what protobuf's readers allow. */
  #fork(members: Members, scope: Scope, sides: number[][]): Operation {
    const halves = [sides.slice(0, sides.length >> 1).flat(), sides.slice(sides.length >> 1).flat()];
    const condition = this.#lookUp(
      this.#main.cases.map((at) => scalar('bool', Number(halves[0].includes(at)))),
    );
    const branches = halves.map((cases) => {
      const inner = { cases, depth: scope.depth + 1, fork: { scope, members } };
      // A branch must compute its own result.
      const result = this.#create(inner, 'Identity');
      this.#later(inner, () => {
        result.inputs = [this.merge(members, inner)];
      });
      return result;
    });
    return { ...this.#create(scope, 'If'), inputs: [condition, ...branches] };
  }

  /** Where the members are a layer that every case has: all of those, so that the file runs it outside any branch. */
  #sameLayer(members: Members, { cases }: Scope): Members | undefined {
    const signature = signatureOf(members[cases[0]]);
    const uses = this.#layers.map((layers) => layers.get(signature) ?? []);
    const position = uses[cases[0]].indexOf(members[cases[0]] as Operation);
    const isSame =
      uses.every(({ length }) => length === uses[0].length) &&
      cases.every((at) => uses[at][position] === members[at]);
    return isSame ? uses.map((list) => list[position]) : undefined;
  }

  /** The running case's constant. They have one type and one rank. */
  #lookUp(constants: readonly Constant[]): Expression {
    const [first] = constants;
    if (constants.every((value) => contentOf(value) === contentOf(first))) return first;
    const key = constants.map(contentOf).join(' ');
    const table = this.#tables.get(key) ?? this.#tabulate(constants);
    this.#tables.set(key, table);
    return table;
  }

  #tabulate(constants: readonly Constant[]): Expression {
    const [{ type, shape }] = constants;
    const valuesOf = (some: readonly Constant[]): number[] => some.flatMap(({ values }) => [...values]);
    if (constants.every((value) => sameShape(value.shape, shape))) {
      const table = constant(type, valuesOf(constants), [constants.length, ...shape]);
      return operation('Gather', [table, this.#selector]);
    }
    // Lists that start alike, as 0, 1, 2… does for each count of anchors, are cut from the longest.
    const longest = constants.reduce((a, b) => (b.values.length > a.values.length ? b : a));
    const [stored, starts] = [[longest], new Map<string, number>()];
    let end = longest.values.length;
    for (const value of constants) {
      if (starts.has(contentOf(value))) continue;
      const isPrefix = value.values.every((entry: number, at: number) => entry === longest.values[at]);
      starts.set(contentOf(value), isPrefix ? 0 : end);
      if (isPrefix) continue;
      stored.push(value);
      end += value.values.length;
    }
    const startOf = (value: Constant): number => starts.get(contentOf(value)) as number;
    const own = operation('Slice', [
      constant(type, valuesOf(stored)),
      this.#lookUp(constants.map((value) => integers([startOf(value)]))),
      this.#lookUp(constants.map((value) => integers([startOf(value) + value.values.length]))),
    ]);
    const shapes = this.#lookUp(constants.map((value) => integers(value.shape)));
    return shape.length === 1 ? own : operation('Reshape', [own, shapes], { allowzero: 1 });
  }
}

/**
 * One graph whose results are those of the case that the i64 scalar `selector` numbers. Each case lists the same
 * results, and its constants have their values.
 */
export function mergeCases(cases: readonly (readonly Expression[])[], selector: Expression): Expression[] {
  const merger = new Merger(cases, selector);
  const results = cases[0].map((_, position) => merger.merge(cases.map((roots) => roots[position])));
  merger.finish();
  return results;
}
