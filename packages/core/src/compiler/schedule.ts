import { countUses, nodesOf } from '../graph/order.ts';
import type { Tensor } from '../graph/tensor.ts';
import { holderOf, isDense } from '../graph/view.ts';
import { isAllReduce } from '../ops/all-reduce.ts';
import { convolutionInputs } from '../ops/convolution.ts';
import { hasEpilogue } from './absorb.ts';
import { Chain } from './chain.ts';
import type { Instruction } from './instruction.ts';
import { startBucketsEarly } from './overlap.ts';

/** An epilogue reads its residual and its gate just before it writes the same place. An all-reduce works in place. */
function overwritableBy(node: Tensor): Tensor[] {
  if (isAllReduce(node)) return [holderOf(node.input(0))];
  if (!hasEpilogue(node)) return [];
  const holders = node.inputs.map((input) => input && holderOf(input));
  const { residual, gate } = convolutionInputs;
  const others = holders.filter((_, index) => index !== residual && index !== gate);
  return [holders[residual], holders[gate]].flatMap((holder) =>
    holder && !others.includes(holder) ? holder : [],
  );
}

/**
 * Orders a graph into kernel calls, and fuses elementwise steps. A chain stays open, taking in the steps that
 * read it, until something needs its values in memory. Open chains read only finished values, so fusing can
 * never make a cycle. An all-reduce is waited for only when something reads it.
 */
export function schedule(roots: readonly Tensor[]): Instruction[] {
  const nodes = startBucketsEarly(nodesOf(roots)).filter(
    ({ primitive }) => primitive.kind === 'step' || primitive.kind === 'kernel',
  );
  const uses = countUses(roots, nodes, holderOf);
  const instructions: Instruction[] = [];
  const open = new Map<Tensor, Chain>();
  const travelling = new Set<Tensor>();

  const receive = (node: Tensor): void => {
    if (travelling.delete(holderOf(node)))
      instructions.push({ kernel: 'allReduceWait', inputs: [holderOf(node)], outputs: [], attributes: {} });
  };

  const finish = (node: Tensor): void => {
    const chain = open.get(holderOf(node));
    if (!chain) return;
    for (const member of chain.members) open.delete(member);
    instructions.push(chain.encode());
  };

  for (const node of nodes) {
    const inputs = node.inputs.filter((input) => input !== undefined);
    if (travelling.size > 0) inputs.forEach(receive);
    if (node.primitive.kind === 'kernel') {
      inputs.forEach(finish);
      if (isAllReduce(node)) travelling.add(node);
      instructions.push({
        kernel: isAllReduce(node) ? 'allReduceStart' : node.primitive.name,
        inputs: node.inputs,
        outputs: [node],
        attributes: node.attributes,
        overwritable: overwritableBy(node),
      });
      continue;
    }
    for (const input of inputs) if (open.has(holderOf(input)) && !isDense(input)) finish(input);
    const joined: Chain[] = [];
    for (const input of inputs) {
      const chain = open.get(holderOf(input));
      if (chain && !joined.includes(chain)) joined.push(chain);
    }
    const fits = Chain.canJoin(joined, node);
    if (!fits) inputs.forEach(finish);
    const [chain = new Chain(), ...others] = fits ? joined : [];
    for (const other of others) {
      chain.join(other);
      for (const member of other.members) open.set(member, chain);
    }
    open.set(node, chain.add(node, uses.get(node) as number));
  }
  roots.forEach(finish);
  roots.forEach(receive);
  return instructions;
}
