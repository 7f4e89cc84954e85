import type { Architecture } from '../network/network.ts';
import type { BackboneName } from '../parts/backbones/backbones.ts';

/** A named form of a family. The catalogue keys it by its name, with `*` in the place of any backbone. */
export interface Variant<Config = never> {
  family: string;
  architecture: Architecture<Config>;
  /** The options that the name fixes, besides the backbone. */
  config?: Config;
  /** The default size, in pixels, where the paper has one. */
  size?: number;
  /** How far that default falls where the training images' objects are large, and rises where they are small. */
  sizes?: { least: number; most: number };
  /** The backbone that the name means when it leaves one out. */
  ownBackbone?: BackboneName;
  /** The backbones with which `det models` lists it. It takes every other too. */
  listed: readonly BackboneName[];
}
