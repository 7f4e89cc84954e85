// Darknet's files have no class names, and a class's rows are of use to that class alone.
import type { Variable } from '@det/core';
import { Yolo } from '../../detectors/yolo/yolo.ts';
import type { Network } from '../../network/network.ts';
import { type ClassWeights, carryWeights } from '../../weights/carry-weights.ts';
import { type Names, resolveNames } from '../../weights/class-names.ts';
import { cocoClasses } from '../../weights/coco-classes.ts';
import { recogniseDarknetWeights } from './recognise.ts';
import { loadDarknetBackbone } from './weights.ts';

/** A network that is to start from Darknet's file. */
export interface DarknetStart {
  network: Network;
  classes: readonly string[];
  weights: string;
  /** The file's classes, where the caller knows them. */
  names?: Names;
}

/** The file's `count` classes: a tree's nodes, the caller's, COCO's for a published file, or else unknown. */
export async function storedClasses(
  { network, classes, weights, names }: DarknetStart,
  count: number,
): Promise<ClassWeights['classes']> {
  const isTree = (network.config as { parents?: number[] }).parents?.some((parent) => parent >= 0);
  if (isTree && classes.length === count) return classes;
  if (names && !isTree) return resolveNames(names, count);
  const isCoco = count === cocoClasses.length && (await recogniseDarknetWeights(weights));
  return isCoco ? cocoClasses : Array(count).fill(undefined);
}

/**
 * Starts a built-in model from Darknet's file. One that goes on into the output layers sets their rows by position,
 * so they are then set by name. `build` makes the network anew, for some classes.
 */
export async function startFromDarknet(
  start: DarknetStart,
  build: (classes: readonly string[]) => Network,
): Promise<void> {
  const { network, classes, weights } = start;
  await loadDarknetBackbone(network, weights);
  if (!(network instanceof Yolo)) return;
  const stored = await storedClasses(start, classes.length);
  if (stored === classes) return;
  const wider = build([...classes, '']).variables();
  const loaded = new Map(
    [...network.variables()].filter(([name, { size }]) => wider.get(name)?.size !== size),
  );
  const fresh = build(classes).variables();
  await carryWeights({ variables: loaded, classes: stored }, { variables: fresh, classes }, wider);
  for (const [name, variable] of loaded) await variable.set(await (fresh.get(name) as Variable).data());
}
