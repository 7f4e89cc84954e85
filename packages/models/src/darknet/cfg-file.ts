import { existsSync } from 'node:fs';
import { basename, dirname, resolve } from 'node:path';
import { readText, sameShape, type Variable } from '@det/core';
import { readCheckpoint } from '../checkpoint.ts';
import type { Yolo } from '../detectors/yolo/yolo.ts';
import type { Network } from '../network.ts';
import { assignWeights, type WeightFile } from '../weights/assign.ts';
import { carryClassRows } from '../weights/class-rows.ts';
import { darknet } from './architecture.ts';
import { CfgDescription } from './description.ts';
import { assignPresent, readDarknetWeights } from './weights.ts';

export const isDarknetCfg = (path: string): boolean => /\.cfg$/i.test(path);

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
   * layer, or a checkpoint's.
   */
  async fineTune(network: Network, classes: readonly string[], weights: string): Promise<void> {
    const checkpoint = weights.endsWith('.safetensors') ? await readCheckpoint(weights) : undefined;
    const oldNames = checkpoint?.description.classes;
    const oldCount = oldNames?.length ?? this.description.classCount;
    const build = (classCount: number): Yolo =>
      darknet({ classCount, classes: [], size: this.size, pretrained: true }, this.config);
    const old = build(oldCount);
    const file: WeightFile = checkpoint ?? (await readDarknetWeights(weights, old, { partial: true }));
    // Darknet's files have no names to go by: as many classes are taken to be the same ones, and any others are new.
    const sources = classes.map((name, classId) =>
      oldNames ? oldNames.indexOf(name) : classes.length === oldCount ? classId : -1,
    );
    const [tensors, oldVariables, wider] = [
      new Map(file.tensors),
      old.variables(),
      build(oldCount + 1).variables(),
    ];
    for (const [name, variable] of network.variables()) {
      const [stored, before, grown] = [
        tensors.get(name),
        oldVariables.get(name) as Variable,
        wider.get(name) as Variable,
      ];
      if (sameShape(before.shape, grown.shape) || stored?.data.length !== before.size) continue;
      const [data, [rows]] = [await variable.data(), variable.shape];
      carryClassRows(variable, data, stored.data as Float32Array, grown.shape[0] - before.shape[0], {
        oldCount,
        sources,
      });
      tensors.set(name, { dtype: 'f32', shape: stored.shape.with(0, rows), data });
    }
    const adapted = { path: weights, tensors };
    await (checkpoint ? assignWeights(network.variables(), adapted) : assignPresent(network, adapted));
  }
}
