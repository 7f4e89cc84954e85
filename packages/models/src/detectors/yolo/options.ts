import { z } from 'zod';
import type { Task } from '../../network/network.ts';
import { type AnchorSize, clusterAnchors, stretchedSizes } from '../../parts/anchor-clustering.ts';
import { backboneTraits } from '../../parts/backbones/backbones.ts';

/** On Darknet's own backbones the defaults are the published ones. On others they are chosen to fine-tune quickly. */
export const isDarknetBackbone = (options: { backbone?: string } | undefined): boolean =>
  backboneTraits(options).publishedWith === 'yolo';

/** The width of the widest layers after the backbone. The others are in proportion. */
export const channelsOption = (isPublished: boolean) =>
  z
    .int()
    .min(64)
    .max(4096)
    .multipleOf(64)
    .default(isPublished ? 1024 : 256);

/** Widths and heights, in pixels of the resized image. */
export const anchorsOption = z.array(z.tuple([z.number().positive(), z.number().positive()])).min(1);

/** The size for which the published anchors were chosen. */
const publishedSize = 416;

/** Clusters of the training boxes where those are known, `count` of them or the elbow's. Else the published anchors. */
export function defaultAnchors(
  { samples = [], size }: Task,
  published: AnchorSize[],
  count?: number,
): AnchorSize[] {
  const sizes = stretchedSizes(samples, size);
  if (sizes.length > 0) return clusterAnchors(sizes, count).anchors;
  const scale = Math.min(1, size / publishedSize);
  const scaled = published.map(([width, height]): AnchorSize => [width * scale, height * scale]);
  return count && count !== scaled.length ? clusterAnchors(scaled, count).anchors : scaled;
}

export const treeOptions = ({ classCount }: Task) => ({
  /** Each class's parent, which comes before it, or −1 for a root. */
  parents: z
    .array(z.int().min(-1))
    .refine(({ length }) => length === classCount, `${classCount} parents, one a class`),
  /** A detection descends the tree while the probability of its path stays above this. */
  treeThreshold: z.number().min(0).max(1).default(0.5),
});
