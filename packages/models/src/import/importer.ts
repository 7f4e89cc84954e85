import type { Preset } from '../detectors/catalogue.ts';
import type { Detector } from '../inference/detector.ts';
import type { Network } from '../network/network.ts';
import type { TensorFile } from '../weights/checkpoint.ts';
import type { Names } from '../weights/class-names.ts';
import type { ResolvedLoadOptions } from './options.ts';
import type { PretrainedModel } from './published.ts';

/** How det reads the files of one library. An importer has only the members that its library needs. */
export interface Importer {
  /** Files that describe their own network, and so are given as the model. */
  modelFiles?: ModelFiles;
  /** The reader for the library's weights of a built-in architecture, if the library has that architecture. */
  readerFor?(preset: Preset): WeightsReader | undefined;
  /** The trained models that load by name. */
  published?: PublishedModels;
  /** Weights that `readTensors` cannot read, but from which a built-in architecture can start training. */
  startingWeights?: { matches(path: string): boolean; load(start: Start): Promise<void> };
  /** Throws if one of its files is given in the wrong role to `loadDetector`. */
  checkRoles?(model: string, weights: string): void;
}

export interface ModelFiles {
  matches(path: string): boolean;
  load(path: string, options: ResolvedLoadOptions): Promise<Detector>;
  /** For files that hold no weights, and so take the option `weights`: how to build their network for training. */
  readBlueprint?(path: string): Promise<Blueprint>;
}

export interface WeightsReader {
  /** For messages, such as "torchvision's". */
  owner: string;
  /** A tensor that the file of a whole detector has, and that of a backbone lacks. */
  classBias: string;
  load(file: TensorFile, options: ResolvedLoadOptions): Promise<Detector>;
}

export interface PublishedModels {
  models: Record<string, PretrainedModel>;
  /** `options.weights` is the path of the downloaded weights. */
  load(name: string, options: ResolvedLoadOptions & { weights: string }): Promise<Detector>;
}

/** A network to build for training. */
export interface Blueprint extends Pick<Preset, 'name' | 'architecture' | 'config' | 'size' | 'sizes'> {
  /** Sets its first weights. By default, only the backbone's are loaded. */
  start?(start: Omit<Start, 'weights'> & { weights?: string }): Promise<void>;
}

/** A new network, and the file that its training starts from. */
export interface Start {
  network: Network;
  classes: readonly string[];
  weights: string;
  /** The file's classes, where the caller knows them. */
  names?: Names;
  /** Builds the same network again, for other classes. */
  build(classes: readonly string[]): Network;
}
