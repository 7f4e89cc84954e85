import { roundUp } from '@det/core';
import { mention } from '@det/core/wording';
import type { LabelledImage, Network } from './network.ts';
import type { Preprocessing } from './preprocessing.ts';

/** A network that trains each of its queries on one object, and leaves an image's other objects out. */
export interface QueryNetwork extends Network {
  readonly config: { queries: number };
  /** Whether its trained weights serve any number of queries. */
  readonly hasFreeQueries: boolean;
  /** How many queries it has for an image of this size. */
  queriesAt(size: number): number;
}

export const hasQueries = (network: Network): network is QueryNetwork => 'queriesAt' in network;

const queryStep = 50;
/** A run may leave out at most this share of its training objects. */
const maxLeftOut = 0.1;

const total = (counts: readonly number[]): number => counts.reduce((sum, count) => sum + count, 0);

/** The objects to find in an image. A crowd is none. */
const countObjects = ({ objects }: LabelledImage): number => objects.filter(({ crowd }) => !crowd).length;

/** The `usual` number of queries, or as many more as the fullest of `samples` needs. */
export function enoughQueries(usual: number, samples: readonly LabelledImage[] = []): number {
  const most = samples.reduce((count, sample) => Math.max(count, countObjects(sample)), 0);
  return most > usual ? roundUp(most, queryStep) : usual;
}

/** What a model has too few queries to train on, if anything, and whether that is more than a run may leave out. */
export function queryShortage(
  { name, network, preprocessing }: { name: string; network: Network; preprocessing: Preprocessing },
  samples: readonly LabelledImage[],
): { message: string; isTooLarge: boolean } | undefined {
  if (!hasQueries(network)) return undefined;
  const queries = network.queriesAt(preprocessing.size);
  const counts = samples.map(countObjects);
  const leftOut = total(counts.map((count) => Math.max(0, count - queries)));
  if (leftOut === 0) return undefined;
  const config = mention({ config: { queries: enoughQueries(queries, samples) } });
  const remedy =
    queries < network.config.queries
      ? `It has one query a cell at most, so give it a larger ${mention('size')}`
      : network.hasFreeQueries
        ? `Give it more with ${config}`
        : `Trained weights fix that number: start from a backbone with ${mention({ weights: 'imagenet' })} and ${config}, or train another model, such as rt-detr-v2-resnet18`;
  return {
    message: `${name} has ${queries} queries, each for one object of an image, so it leaves out ${leftOut} of the ${total(counts)} training objects. ${remedy}.`,
    isTooLarge: leftOut > maxLeftOut * total(counts),
  };
}
