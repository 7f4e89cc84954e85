import { readFile } from 'node:fs/promises';
import { DetError, type StoredTensor, type Variable } from '@det/core';
import { readFailure } from '@det/core/internal';
import { Yolo } from '../../detectors/yolo/yolo.ts';
import { lastChannels } from '../../network/backbone.ts';
import type { Network } from '../../network/network.ts';
import { DarknetBackbone } from '../../parts/backbones/darknet.ts';
import { assignWeights, type Convention, type WeightFile } from '../../weights/assign.ts';

/** As Darknet names them: `yolov3.weights`, `darknet53.conv.74`, `yolov3.backup`. */
export const isDarknetWeights = (path: string): boolean => /\.(weights|backup|conv\.\d+)$/i.test(path);

/** Darknet's filters are laid out as PyTorch's are. */
const darknetConvention: Convention = { nameOf: (name) => name, channelsFirst: true, spare: /^/ };

/** The values that follow the header: three version numbers, and a count of images whose width depends on them. */
async function readValues(path: string): Promise<Float32Array> {
  const bytes = await readFile(path).catch((cause) => {
    throw readFailure(`weights ${path}`, cause);
  });
  const [major, minor] = bytes.length < 20 ? [-1, -1] : [bytes.readInt32LE(0), bytes.readInt32LE(4)];
  if (![major, minor].every((part) => part >= 0 && part < 1000)) {
    throw new DetError(
      'bad-file',
      `${path} is not a Darknet weights file: it does not begin with a version. Download it again.`,
    );
  }
  if (bytes.length % 4 !== 0)
    throw new DetError('bad-file', `${path} ends in the middle of a value. Download it again.`);
  const header = major * 10 + minor >= 2 ? 20 : 16;
  return new Float32Array(bytes.buffer, bytes.byteOffset + header, (bytes.length - header) / 4);
}

const countOf = (layers: readonly Variable[][]): number =>
  layers.flat().reduce((sum, { size }) => sum + size, 0);

/** The first layers, at least `least` of them, that hold just `length` values. */
function layersOfLength(layers: Variable[][], length: number, least: number): Variable[][] | undefined {
  for (let count = least; count <= layers.length; count++) {
    if (countOf(layers.slice(0, count)) === length) return layers.slice(0, count);
  }
  return undefined;
}

/** The file has no names or shapes, only values in the order of its layers. */
function nameValues(
  values: Float32Array,
  layers: readonly Variable[][],
  network: Network,
): Map<string, StoredTensor> {
  const names = new Map([...network.variables()].map(([name, variable]) => [variable, name]));
  let end = 0;
  return new Map(
    layers.flat().map((variable) => {
      const { size, shape: own } = variable;
      const shape = own.length === 4 ? [own[0], own[3], own[1], own[2]] : [...own];
      end += size;
      return [names.get(variable) as string, { dtype: 'f32', shape, data: values.subarray(end - size, end) }];
    }),
  );
}

const wrongLength = (path: string, found: number, subject: string, needed: number, remedy: string): Error =>
  new DetError(
    'bad-file',
    `${path} holds ${found.toLocaleString('en')} values, but ${subject} has ${needed.toLocaleString('en')}. ${remedy}`,
  );

/** The weights of a cfg's network. With `partial`, the file may end after any layer, as `.conv.N` files do. */
export async function readDarknetWeights(
  path: string,
  network: Yolo,
  { partial = false } = {},
): Promise<WeightFile> {
  const [values, { stored }] = [await readValues(path), network.neck];
  const layers = layersOfLength(stored, values.length, partial ? 1 : stored.length);
  if (layers) return { path, tensors: nameValues(values, layers, network) };
  const remedy =
    'Use the cfg that these weights were trained with, unchanged, and check that the download is whole.';
  throw wrongLength(path, values.length, 'the network of the cfg', countOf(stored), remedy);
}

/** Sets the variables that a file has, and leaves the others as they are. */
export function assignPresent(network: Network, file: WeightFile): Promise<void> {
  const present = [...network.variables()].filter(([name]) => file.tensors.has(name));
  return assignWeights(new Map(present), file, darknetConvention);
}

const imagenetClasses = 1000;

/** Loads a backbone from Darknet's ImageNet classifier, or from a `.conv.N` file, which may go on into YOLO's neck. */
export async function loadDarknetBackbone(network: Network, path: string): Promise<void> {
  const backbone = network.backbone.whole ?? network.backbone;
  if (!(backbone instanceof DarknetBackbone)) {
    throw new DetError(
      'bad-file',
      `${path} holds Darknet weights, which fit only Darknet's backbones, such as darknet53, or a cfg.`,
    );
  }
  const [values, own] = [await readValues(path), backbone.stack.stored];
  const classifier = imagenetClasses * (lastChannels(backbone) + 1);
  const layers =
    values.length === countOf(own) + classifier
      ? own
      : layersOfLength(
          own.concat(network instanceof Yolo ? network.neck.stored : []),
          values.length,
          own.length,
        );
  if (!layers) {
    const remedy =
      "Check that they are for this backbone. To start from a whole detector's weights, give its cfg as the model.";
    throw wrongLength(path, values.length, 'the backbone', countOf(own), remedy);
  }
  await assignPresent(network, { path, tensors: nameValues(values, layers, network) });
}
