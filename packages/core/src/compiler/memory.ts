import type { DType, HalfType, KernelCall, Operand, Place } from '@det/native';
import { copy } from '../graph/elementwise.ts';
import { sourceOf } from '../graph/sources.ts';
import { bytesOf } from '../graph/storage.ts';
import type { Tensor } from '../graph/tensor.ts';
import type { Updates } from '../graph/trace.ts';
import { holderOf } from '../graph/view.ts';
import { type Lifetime, planArena, planSharedArena } from './arena.ts';
import { Chain } from './chain.ts';
import type { Instruction } from './instruction.ts';

export interface Layout {
  calls: KernelCall[];
  results: Operand[];
  arenaBytes: number;
}

export interface MemoryOptions {
  /** The type in which a value is stored. */
  typeOf(holder: Tensor): DType | HalfType;
  /** Whether calls that share no memory run at the same time, as on a GPU. */
  isConcurrent: boolean;
}

/**
 * For how many more calls a block is left alone after its last use. A call that took it over would have to wait for the
 * calls that used it, which holds up independent work. Small blocks rest longest: they cost little, and their calls leave
 * most of a GPU idle.
 */
const restOf = (bytes: number): number => Math.min(Math.floor(2 ** 27 / bytes), 512);

/** The position of the last instruction that reads each tensor. Results are read after them all. */
function lastReads(instructions: readonly Instruction[], results: readonly Tensor[]): Map<Tensor, number> {
  const last = new Map<Tensor, number>();
  instructions.forEach(({ inputs }, position) => {
    for (const input of inputs) if (input) last.set(holderOf(input), position);
  });
  for (const result of results) last.set(holderOf(result), Infinity);
  return last;
}

/**
 * Decides which new values are written straight into their variables: those whose old value nothing reads any
 * more. The others are copied there at the end.
 */
function placeUpdates(instructions: readonly Instruction[], results: readonly Tensor[], updates: Updates) {
  const last = lastReads(instructions, results);
  const producers = new Map<Tensor, number>();
  instructions.forEach(({ outputs }, position) => {
    for (const output of outputs) producers.set(output, position);
  });
  const homes = new Map<Tensor, Tensor>();
  const copies: Instruction[] = [];
  for (const [variable, value] of updates) {
    const position = producers.get(holderOf(value)) as number;
    const read = last.get(variable) ?? -1;
    const isFree =
      read < position || (read === position && instructions[position].overwritable?.includes(variable));
    const written = isFree && !homes.has(holderOf(value)) ? holderOf(value) : copy(value);
    if (written !== holderOf(value)) copies.push(new Chain().add(written, 1).encode());
    homes.set(written, variable);
  }
  return { homes, copies };
}

/** Gives every operand its place. No result or new value may be a variable that the program changes. */
export function planMemory(
  scheduled: readonly Instruction[],
  results: readonly Tensor[],
  updates: Updates,
  { typeOf, isConcurrent }: MemoryOptions,
): Layout {
  const { homes, copies } = placeUpdates(scheduled, results, updates);
  const instructions = [...scheduled, ...copies];
  const last = lastReads(instructions, results);
  const blocks = new Map<Tensor, Lifetime>();
  instructions.forEach(({ outputs, overwritable = [] }, first) => {
    const spent = [...new Set(overwritable)].filter(
      (input) => blocks.has(input) && last.get(input) === first,
    );
    for (const output of outputs) {
      if (homes.has(output)) continue;
      const bytes = bytesOf({ dtype: typeOf(output), size: output.size });
      const fitting = spent.findLastIndex((input) => blocks.get(input)?.bytes === bytes);
      const block =
        fitting < 0 ? { bytes, first, last: first } : (blocks.get(spent.splice(fitting, 1)[0]) as Lifetime);
      block.last = (last.get(output) ?? first) + (isConcurrent ? restOf(bytes) : 0);
      blocks.set(output, block);
    }
  });
  const { offsets, bytes } = (isConcurrent ? planArena : planSharedArena)([...new Set(blocks.values())]);

  const placeOf = (holder: Tensor): Place => {
    const source = sourceOf(homes.get(holder) ?? holder);
    if (source?.name === 'stored') return { buffer: source.storage.buffer };
    if (source?.name === 'argument') return { argument: source.position, ragged: source.ragged };
    return { offset: offsets.get(blocks.get(holder) as Lifetime) as number };
  };
  const operandOf = (node: Tensor): Operand => ({
    dtype: typeOf(holderOf(node)),
    shape: node.shape,
    place: placeOf(holderOf(node)),
  });
  const calls = instructions.map(({ kernel, inputs, outputs, attributes }) => ({
    kernel,
    inputs: inputs.map((input) => input && operandOf(input)),
    outputs: outputs.map(operandOf),
    attributes,
  }));
  return { calls, results: results.map(operandOf), arenaBytes: bytes };
}
