// Darknet's files have no class names, and a class's rows are of use to that class alone.
import type { Variable } from '@det/core';
import { Yolo } from '../../detectors/yolo/yolo.ts';
import { type ClassWeights, carryWeights } from '../../weights/carry-weights.ts';
import { resolveNames } from '../../weights/class-names.ts';
import { cocoClasses } from '../../weights/coco-classes.ts';
import type { Start } from '../importer.ts';
import { recogniseDarknetWeights } from './recognise.ts';
import { loadDarknetBackbone } from './weights.ts';

/** The file's `count` classes: a tree's nodes, the caller's, COCO's for a published file, or else unknown. */
export async function storedClasses(
  { network, classes, weights, names }: Omit<Start, 'build'>,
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
 * so they are then set by name.
 */
export async function startFromDarknet(start: Start): Promise<void> {
  const { network, classes, weights, build } = start;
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
