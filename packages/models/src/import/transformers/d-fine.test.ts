import { mkdtemp, rm, writeFile } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type StoredTensor, writeSafetensors } from '@det/core';
import { expect, onTestFinished, test } from 'vitest';
import type { Network } from '../../network/network.ts';
import { cocoClasses } from '../../weights/coco-classes.ts';
import { createDetector } from '../create.ts';
import { loadDetector } from '../load.ts';
import { transformersConvention } from './convention.ts';
import { dFineLayout } from './d-fine.ts';
import { transformersModels } from './published.ts';

interface Entry {
  name: string;
  shape: number[];
  /** For a tensor that holds settings. */
  values?: number[];
}

const sizeOf = (shape: number[]): number => shape.reduce((product, extent) => product * extent, 1);

/** The float tensors of the library's file of a network, with their shapes there. */
function entriesOf(network: Network): Entry[] {
  const { nameOf } = transformersConvention(network, dFineLayout, () => true);
  const { points, decoderLayers, reach, curvature } = network.config;
  const variables = [...network.variables()].map(([own, { shape }]) => {
    const name = nameOf(own);
    const [outputs, rows, columns, inputs] = shape;
    const filter = /conv|input_proj/.test(name) ? [outputs, inputs, rows, columns] : [outputs, inputs];
    return { name, shape: shape.length === 4 ? filter : [...shape] };
  });
  const scales = points.flatMap((count: number) => Array(count).fill(1 / count));
  const settings = [
    ['up', [reach]],
    ['reg_scale', [curvature]],
    ...Array.from({ length: decoderLayers }, (_, layer) => [
      `layers.${layer}.encoder_attn.num_points_scale`,
      scales,
    ]),
  ];
  return [
    ...variables,
    ...settings.map(([name, values]) => ({ name: `model.decoder.${name}`, shape: [values.length], values })),
  ];
}

/** The length of a safetensors file as PyTorch's writer lays it out: the widest types first, and then by name. */
function fileLength(floats: Entry[]): number {
  const names = (entries: Entry[]) => entries.toSorted((a, b) => (a.name < b.name ? -1 : 1));
  // The library freezes the backbone's norms, so only the others count their batches.
  const counters = floats
    .filter(({ name }) => /^(?!model\.backbone).*running_mean$/.test(name))
    .map(({ name }) => ({ name: name.replace('running_mean', 'num_batches_tracked'), shape: [] }));
  const header: Record<string, object> = { __metadata__: { format: 'pt' } };
  let end = 0;
  for (const [dtype, width, entries] of [
    ['I64', 8, counters],
    ['F32', 4, floats],
  ] as const) {
    for (const { name, shape } of names(entries)) {
      header[name] = { dtype, shape, data_offsets: [end, end + width * sizeOf(shape)] };
      end += width * sizeOf(shape);
    }
  }
  return 8 + 8 * Math.ceil(JSON.stringify(header).length / 8) + end;
}

test.each([...'nsmlx'])("the tensors of d-fine-%s add up to its published file's length", async (scale) => {
  const name = `d-fine-${scale}`;
  const { network } = await createDetector(name, { classes: cocoClasses, weights: 'none' });
  expect(fileLength(entriesOf(network))).toBe(transformersModels[name].weights.bytes);
});

const config = {
  heads: 4,
  channels: 16,
  encoderChannels: 24,
  fusionBlocks: 3,
  decoderLayers: 2,
  points: [3, 6, 3],
  bins: 8,
  reach: 0.25,
  curvature: 8,
};

/** Saves a network with `config` and all-zero weights as the library does. */
async function saveUnusual(configJson?: object): Promise<string> {
  const folder = await mkdtemp(join(tmpdir(), 'det-d-fine-'));
  onTestFinished(() => rm(folder, { recursive: true }));
  const { network } = await createDetector('d-fine-n', { classes: ['a', 'b'], weights: 'none', config });
  const tensors = entriesOf(network).map(({ name, shape, values }): [string, StoredTensor] => [
    name,
    { dtype: 'f32', shape, data: values ? Float32Array.from(values) : new Float32Array(sizeOf(shape)) },
  ]);
  await writeSafetensors(join(folder, 'model.safetensors'), new Map(tensors));
  if (configJson) await writeFile(join(folder, 'config.json'), JSON.stringify(configJson));
  return join(folder, 'model.safetensors');
}

test("a file's tensors alone tell its heads, its points and the shifts of its bins", async () => {
  const { network } = await loadDetector('d-fine-n', { weights: await saveUnusual() });
  expect(network.config).toMatchObject(config);
});

test('attention on a level other than the coarsest is refused', async () => {
  const weights = await saveUnusual({ model_type: 'd_fine', encode_proj_layers: [1] });
  await expect(loadDetector('d-fine-n', { weights })).rejects.toThrow(
    /encode_proj_layers to \[1\].*only with \[2\]/,
  );
});
