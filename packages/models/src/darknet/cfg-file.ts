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
   * Starts a network of this cfg for `classCount` classes from weights for any classes: Darknet's, which may stop
   * after any layer, or a checkpoint's.
   */
  async fineTune(network: Network, classCount: number, weights: string): Promise<void> {
    const checkpoint = weights.endsWith('.safetensors') ? await readCheckpoint(weights) : undefined;
    const oldCount = checkpoint?.description.classes.length ?? this.description.classCount;
    const old: Yolo = darknet(
      { classCount: oldCount, classes: [], size: this.size, pretrained: true },
      this.config,
    );
    const file: WeightFile = checkpoint ?? (await readDarknetWeights(weights, old, { partial: true }));
    const [tensors, oldVariables] = [new Map(file.tensors), old.variables()];
    for (const [name, variable] of network.variables()) {
      const [stored, before] = [tensors.get(name), oldVariables.get(name) as Variable];
      if (sameShape(before.shape, variable.shape) || stored?.data.length !== before.size) continue;
      const [data, [rows]] = [await variable.data(), variable.shape];
      const rowsPerClass = (rows - before.shape[0]) / (classCount - oldCount);
      // Darknet's files have no class names to go by, so only the boxes' and the objectness's rows carry over.
      const sources = Array<number>(classCount).fill(-1);
      carryClassRows(variable, data, stored.data as Float32Array, rowsPerClass, { oldCount, sources });
      tensors.set(name, { dtype: 'f32', shape: stored.shape.with(0, rows), data });
    }
    const adapted = { path: weights, tensors };
    await (checkpoint ? assignWeights(network.variables(), adapted) : assignPresent(network, adapted));
  }
}
