import { countUses, nodesOf } from '../graph/order.ts';
import type { Tensor } from '../graph/tensor.ts';
import { holderOf, isDense } from '../graph/view.ts';
import { Chain } from './chain.ts';
import type { Instruction } from './instruction.ts';

/**
 * Orders a graph into kernel calls, and fuses elementwise steps. A chain stays open, taking in the steps that
 * read it, until something needs its values in memory. Open chains read only finished values, so fusing can
 * never make a cycle.
 */
export function schedule(roots: readonly Tensor[]): Instruction[] {
  const nodes = nodesOf(roots).filter(
    ({ primitive }) => primitive.kind === 'step' || primitive.kind === 'kernel',
  );
  const uses = countUses(
    [...roots, ...nodes.flatMap((node) => node.inputs)].map((node) => node && holderOf(node)),
  );
  const instructions: Instruction[] = [];
  const open = new Map<Tensor, Chain>();

  const finish = (node: Tensor): void => {
    const chain = open.get(holderOf(node));
    if (!chain) return;
    for (const member of chain.members) open.delete(member);
    instructions.push(chain.encode());
  };

  for (const node of nodes) {
    const inputs = node.inputs.filter((input) => input !== undefined);
    if (node.primitive.kind === 'kernel') {
      inputs.forEach(finish);
      instructions.push({
        kernel: node.primitive.name,
        inputs: node.inputs,
        outputs: [node],
        attributes: node.attributes,
      });
      continue;
    }
    inputs.filter((input) => open.has(holderOf(input)) && !isDense(input)).forEach(finish);
    const joined = new Set(inputs.flatMap((input) => open.get(holderOf(input)) ?? []));
    let chain = new Chain([...[...joined].flatMap(({ members }) => members), node], uses);
    if (!chain.fits) {
      inputs.forEach(finish);
      chain = new Chain([node], uses);
    }
    for (const member of chain.members) open.set(member, chain);
  }
  roots.forEach(finish);
  return instructions;
}
