import { DetError } from '@det/core';
import { readLines } from '@det/core/internal';
import { type Names, readNames } from '../../weights/class-names.ts';

export interface TreeClasses {
  /** Every node's name. */
  classes: string[];
  /** Each node's parent, or −1 for a root. */
  parents: number[];
}

/**
 * Reads a Darknet `.tree` file. Each line is a node's name and the number of its parent, counting from 0, or −1.
 * `names` replace the file's own. One that several nodes share is followed by the file's: `crane (n02012849)`.
 */
export async function readTree(path: string, names?: Names): Promise<TreeClasses> {
  const seen = new Set<string>();
  const nodes = (await readLines(path)).map(({ text, line }, index) => {
    const [, name, parent] = /^(.+?)\s+(-1|\d+)$/.exec(text) ?? [];
    if (name === undefined || Number(parent) >= index) {
      throw new DetError(
        'bad-file',
        `${path}:${line}: expected a name, then -1 or the number of an earlier node, counting from 0, but found '${text.slice(0, 60)}'.`,
      );
    }
    if (seen.has(name))
      throw new DetError('bad-file', `${path}:${line}: an earlier node is also named '${name}'. Rename one.`);
    seen.add(name);
    return { name, parent: Number(parent) };
  });
  if (nodes.length === 0)
    throw new DetError('bad-file', `${path} has no nodes. Give each a line, such as 'animal -1'.`);
  const labels = names ? await readNames(names, nodes.length) : nodes.map(({ name }) => name);
  const uses = new Map<string, number>();
  for (const label of labels) uses.set(label, (uses.get(label) ?? 0) + 1);
  return {
    classes: labels.map((label, node) => (uses.get(label) === 1 ? label : `${label} (${nodes[node].name})`)),
    parents: nodes.map(({ parent }) => parent),
  };
}
