import { findPreset, type NamePattern, type Preset } from '../detectors/catalogue.ts';
import type { Detector } from '../inference/detector.ts';
import { readTensorFile, type TensorFile } from '../weights/checkpoint.ts';
import type { Names } from '../weights/class-names.ts';
import type { Importer } from './importer.ts';
import type { ResolvedLoadOptions } from './options.ts';
import type { PretrainedModel } from './published.ts';

/** A library that saves the weights of built-in architectures. A layout says how it names one architecture's tensors. */
interface Library<Layout> {
  /** For messages, such as "torchvision's". */
  owner: string;
  layouts: Partial<Record<NamePattern, Layout>>;
  /** Each has the name of an architecture that has a layout. */
  models: Record<string, PretrainedModel>;
  load(preset: Preset, layout: Layout, file: TensorFile, options: ResolvedLoadOptions): Promise<Detector>;
  /** The class names of a published model, where `load` cannot tell them. `names` are the caller's. */
  publishedNames?(model: PretrainedModel, names?: Names): Promise<Names>;
}

/** The importer for such a library. */
export function layoutImporter<Layout extends { classBias: string }>(library: Library<Layout>): Importer {
  const { owner, layouts, models, load, publishedNames } = library;
  return {
    readerFor(preset) {
      const layout = layouts[preset.pattern];
      if (!layout) return undefined;
      return {
        owner,
        classBias: layout.classBias,
        load: (file, options) => load(preset, layout, file, options),
      };
    },
    published: {
      models,
      async load(name, options) {
        const preset = findPreset(name);
        const names = (await publishedNames?.(models[name], options.names)) ?? options.names;
        const file = await readTensorFile(options.weights);
        return load(preset, layouts[preset.pattern] as Layout, file, { ...options, names });
      },
    },
  };
}
