import { createHash } from 'node:crypto';
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { readSafetensorsMetadata } from '@det/core';
import { expect, onTestFinished, test, vi } from 'vitest';
import { exportOnnx } from '../export/index.ts';
import { usePublisher } from '../weights/fixtures/publisher.ts';
import { pytorchFile } from '../weights/fixtures/pytorch-file.ts';
import { imagenetWeights } from '../weights/imagenet-sources.ts';
import { createDetector } from './create.ts';
import { importers } from './importers.ts';
import { loadDetector } from './load.ts';
import { withClasses } from './transfer.ts';

const publisher = usePublisher((response) => response.end());

const name = 'centernet-resnet18';
const small = { classes: ['cat', 'dog'], size: 64, config: { stemChannels: 4, channels: 8 } };
const create = (weights = 'none') => createDetector(name, { ...small, weights });

/** Serves these bytes, and gives the checksum and the length that a source needs for them. */
function serve(bytes: Uint8Array) {
  publisher.answer = (response) => response.end(bytes);
  return { sha256: createHash('sha256').update(bytes).digest('hex'), bytes: bytes.length };
}

async function saved(licence?: string): Promise<string> {
  const file = join(publisher.cache, 'model.safetensors');
  await Object.assign(await create(), { licence }).save(file);
  return file;
}

test('a licence passes to whatever starts from a checkpoint', async () => {
  const file = await saved('AGPL-3.0');
  const loaded = await loadDetector(file);
  const followers = [
    loaded,
    await withClasses(loaded, ['fox']),
    await create(file),
    // This one takes only the backbone.
    await createDetector('retinanet-resnet18-fpn', { ...small, weights: file }),
  ];
  expect(followers.map(({ licence }) => licence)).toEqual(followers.map(() => 'AGPL-3.0'));
});

test('the description that earlier releases read is the same with a licence', async () => {
  const without = await readSafetensorsMetadata(await saved());
  expect(await readSafetensorsMetadata(await saved('AGPL-3.0'))).toEqual({ ...without, licence: 'AGPL-3.0' });
  expect((await loadDetector(await saved())).licence).toBeUndefined();
});

test('an export records it', async () => {
  const file = join(publisher.cache, 'model.onnx');
  const { metadata } = await exportOnnx(await loadDetector(await saved('AGPL-3.0')), file, { check: false });
  expect(metadata.licence).toBe('AGPL-3.0');
  expect(await readFile(file, 'latin1')).toMatch(/licence.."AGPL-3\.0"/s);
});

test("a model that starts from ImageNet has its backbone's", async () => {
  const { backbone } = (await create()).network;
  const bytes = await pytorchFile(backbone.variables(), (key) => backbone.publishedName(key));
  Object.assign(imagenetWeights.resnet18, serve(bytes));
  expect((await create('imagenet')).licence).toBe('Apache-2.0');
});

test('a published model has its own, and AGPL is announced once, on download', async () => {
  const warn = vi.spyOn(process, 'emitWarning').mockImplementation(() => {});
  onTestFinished(() => warn.mockRestore());
  const source = serve(Uint8Array.of(1));
  const model = (file: string, licence: string) => ({
    licence,
    weights: { url: `https://publisher.test/${file}`, ...source },
  });
  const models = { open: model('a', 'MIT'), bound: model('b', 'AGPL-3.0'), sibling: model('c', 'AGPL-3.0') };
  importers.unshift({ published: { models, load: () => create() } });

  expect((await loadDetector('open')).licence).toBe('MIT');
  expect(warn).not.toHaveBeenCalled();
  for (const bound of ['bound', 'bound', 'sibling'])
    expect((await loadDetector(bound)).licence).toBe('AGPL-3.0');
  expect(warn.mock.calls).toEqual([[expect.stringMatching(/bound are under AGPL-3\.0/)]]);
});
