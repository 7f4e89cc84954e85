import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { readText } from '@det/core/internal';
import { darknet } from '../../detectors/darknet/architecture.ts';
import { CfgDescription } from '../../detectors/darknet/description.ts';
import type { Yolo } from '../../detectors/yolo/yolo.ts';
import type { Network } from '../../network/network.ts';
import { assignWeights } from '../../weights/assign.ts';
import { carryWeights } from '../../weights/carry-weights.ts';
import { readCheckpoint } from '../../weights/checkpoint.ts';
import type { Names } from '../../weights/class-names.ts';
import { storedClasses } from './stored-classes.ts';
import { assignPresent, readDarknetWeights } from './weights.ts';

/** A cfg on disk. */
export class CfgFile {
  readonly description: CfgDescription;
  /** The options from which `darknet` builds its network. */
  readonly config: { file: string; cfg: string };
  /** The longer side of its input, in pixels. */
  readonly size: number;

  static async read(path: string): Promise<CfgFile> {
    return new CfgFile(path, await readText(path));
  }

  private constructor(
    readonly path: string,
    cfg: string,
  ) {
    this.config = { file: basename(path), cfg };
    this.description = new CfgDescription(cfg, this.config.file);
    this.size = Math.max(this.description.input.width, this.description.input.height);
  }

  /** The WordTree that it names, if any. Darknet looks from where it is run, which is mostly above the cfg. */
  findTree(): string | undefined {
    const { tree, heads } = this.description;
    if (!tree) return undefined;
    const folder = dirname(this.path);
    const found = [folder, resolve(folder, '..'), '.'].map((base) => resolve(base, tree)).find(existsSync);
    if (found) return found;
    throw heads[0].error(
      `needs ${tree}, which is not in the cfg's folder, the one above or the current one.`,
      'tree',
    );
  }

  /**
   * Starts a network of this cfg for `classes` from weights for any classes: Darknet's, which may stop after any
   * layer, or a checkpoint's. Classes carry over by name, and `names` are those of Darknet's file.
   */
  async fineTune(
    network: Network,
    classes: readonly string[],
    weights: string,
    names?: Names,
  ): Promise<void> {
    const checkpoint = weights.endsWith('.safetensors') ? await readCheckpoint(weights) : undefined;
    const oldClasses =
      checkpoint?.description.classes ??
      (await storedClasses({ network, classes, weights, names }, this.description.classCount));
    const build = (count: number): Yolo =>
      darknet({ classCount: count, classes: [], size: this.size, pretrained: true }, this.config);
    const old = build(oldClasses.length);
    const file = checkpoint ?? (await readDarknetWeights(weights, old, { partial: true }));
    await (checkpoint ? assignWeights(old.variables(), file) : assignPresent(old, file));
    await carryWeights(
      {
        variables: new Map([...old.variables()].filter(([name]) => file.tensors.has(name))),
        classes: oldClasses,
      },
      { variables: network.variables(), classes },
      build(classes.length + 1).variables(),
    );
  }
}
