import { addon } from '@det/native';
import { sourceOf } from '../graph/sources.ts';
import type { Tensor } from '../graph/tensor.ts';
import { collapse, holderOf, isDense, viewOf } from '../graph/view.ts';
import type { Instruction } from './instruction.ts';

const { operations, maxSteps, maxViews, maxResults } = addon.elementwise;
const codes = new Map(operations.map((name, code) => [name, code]));
const allRegisters = Array.from({ length: maxSteps }, (_, index) => maxSteps - 1 - index);

/** Elementwise steps of one size that will run as one kernel. */
export class Chain {
  readonly members: Tensor[] = [];
  /** The members that something outside the chain reads, with the number of such readers. */
  readonly #results = new Map<Tensor, number>();
  /** The members' inputs that come from outside: views of memory, or numbers. */
  readonly #operands = new Set<Tensor>();
  /** For each member, what it reads: other members, or operands. */
  readonly #arguments: Tensor[][] = [];

  /** Whether one kernel is sure to hold all of `chains`, and `node` too. */
  static canJoin(chains: readonly Chain[], node: Tensor): boolean {
    let [members, operands, results] = [1, node.inputs.length - chains.length, 1];
    for (const chain of chains) {
      members += chain.members.length;
      operands += chain.#operands.size;
      results += chain.#results.size;
    }
    return members + operands <= maxSteps && operands <= maxViews && results <= maxResults;
  }

  /** Takes in a chain that shares no member with this one. */
  join(other: Chain): void {
    this.members.push(...other.members);
    this.#arguments.push(...other.#arguments);
    for (const operand of other.#operands) this.#operands.add(operand);
    for (const [member, readers] of other.#results) this.#results.set(member, readers);
  }

  /** Appends a step that has this many readers in all. It may read members only through dense views. */
  add(node: Tensor, readers: number): this {
    const read = (node.inputs as Tensor[]).map((input) => {
      const holder = holderOf(input);
      const outside = this.#results.get(holder);
      if (outside === undefined) this.#operands.add(input);
      else if (outside > 1) this.#results.set(holder, outside - 1);
      else this.#results.delete(holder);
      return outside === undefined ? input : holder;
    });
    this.members.push(node);
    this.#arguments.push(read);
    this.#results.set(node, readers);
    return this;
  }

  encode(): Instruction {
    const steps: number[] = [];
    const views: number[] = [];
    const inputs: Tensor[] = [];
    const strided: Tensor[] = [];
    // Registers are used again as soon as they are free, so that few tiles need to stay in the cache.
    const lastReaders = new Map<Tensor, Tensor[]>();
    for (const read of this.#arguments) for (const node of read) lastReaders.set(node, read);
    const registers = new Map<Tensor, number>();
    const free = [...allRegisters];
    const emit = (node: Tensor, operation: string, [a, b = a, c = a]: readonly number[]): number => {
      const register = free.pop() as number;
      registers.set(node, register);
      steps.push(codes.get(operation) as number, register, a, b, c);
      return register;
    };
    const bringIn = (operand: Tensor): number => {
      const source = holderOf(operand);
      const origin = sourceOf(source);
      if (origin?.name === 'number')
        return emit(operand, source.dtype === 'i32' ? 'integer' : 'number', [origin.value]);
      const { offset, shape, strides } = collapse(viewOf(operand));
      if (!isDense(operand)) strided.push(source);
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
        if (lastReaders.get(node) !== read || this.#results.has(node)) continue;
        lastReaders.delete(node);
        free.push(registers.get(node) as number);
      }
    });
    const outputs = [...this.#results.keys()];
    return {
      kernel: 'elementwise',
      inputs,
      outputs,
      attributes: { steps, views, results: outputs.map((node) => registers.get(node) as number) },
      overwritable: inputs.filter((input) => !strided.includes(input)),
    };
  }
}
