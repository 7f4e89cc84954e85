import { addon } from '@det/native';
import { countUses } from '../graph/order.ts';
import { sourceOf } from '../graph/sources.ts';
import type { Tensor } from '../graph/tensor.ts';
import { collapse, holderOf, isDense, viewOf } from '../graph/view.ts';
import type { Instruction } from './instruction.ts';

const { operations, maxSteps, maxViews, maxResults } = addon.elementwise;
const codes = new Map(operations.map((name, code) => [name, code]));

/** Elementwise steps of one size that will run as one kernel. */
export class Chain {
  /** The members that something outside the chain reads. */
  readonly #results: Tensor[];
  /** The members' inputs that come from outside: views of memory, or numbers. */
  readonly #operands: Set<Tensor>;
  /** For each member, what it reads: other members, or operands. */
  readonly #arguments: Tensor[][];

  /** `members` are in order. `uses` counts every reader of each, through views. */
  constructor(
    readonly members: readonly Tensor[],
    uses: ReadonlyMap<Tensor, number>,
  ) {
    const inside = new Set(members);
    this.#arguments = members.map((member) =>
      (member.inputs as Tensor[]).map((input) => (inside.has(holderOf(input)) ? holderOf(input) : input)),
    );
    const read = countUses(this.#arguments.flat());
    this.#operands = new Set([...read.keys()].filter((node) => !inside.has(node)));
    this.#results = members.filter((member) => uses.get(member) !== read.get(member));
  }

  /** Whether the kernel can hold the chain. */
  get fits(): boolean {
    const operands = this.#operands.size;
    return (
      this.members.length + operands <= maxSteps && operands <= maxViews && this.#results.length <= maxResults
    );
  }

  encode(): Instruction {
    const steps: number[] = [];
    const views: number[] = [];
    const inputs: Tensor[] = [];
    // Registers are used again as soon as they are free, so that few tiles need to stay in the cache.
    const remaining = countUses([...this.#arguments.flat(), ...this.#results]);
    const registers = new Map<Tensor, number>();
    const free = Array.from({ length: maxSteps }, (_, index) => maxSteps - 1 - index);
    const emit = (node: Tensor, operation: string, [a, b = a, c = a]: readonly number[]): number => {
      const register = free.pop() as number;
      registers.set(node, register);
      steps.push(codes.get(operation) as number, register, a, b, c);
      return register;
    };
    const bringIn = (operand: Tensor): number => {
      const { source, offset, shape, strides } = collapse(viewOf(operand));
      const origin = sourceOf(source);
      if (origin?.name === 'number')
        return emit(operand, source.dtype === 'i32' ? 'integer' : 'number', [origin.value]);
      views.push(shape.length, offset, ...shape, ...strides);
      return emit(operand, 'read', [inputs.push(source) - 1]);
    };

    this.members.forEach((member, index) => {
      const read = this.#arguments[index];
      emit(
        member,
        member.primitive.name,
        read.map((node) => registers.get(node) ?? bringIn(node)),
      );
      for (const node of read) {
        remaining.set(node, (remaining.get(node) as number) - 1);
        if (remaining.get(node) === 0) free.push(registers.get(node) as number);
      }
    });
    const strided = [...this.#operands].filter((operand) => !isDense(operand));
    return {
      kernel: 'elementwise',
      inputs,
      outputs: this.#results,
      attributes: { steps, views, results: this.#results.map((node) => registers.get(node) as number) },
      overwritable: inputs.filter((input) => !strided.some((operand) => holderOf(operand) === input)),
    };
  }
}
