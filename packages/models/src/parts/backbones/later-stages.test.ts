import { type Conv2d, compile, concat, conv2d, full, Random, type Tensor, tensor } from '@det/core';
import { expect, test } from 'vitest';
import { fitMap } from '../fit-map.ts';
import { backboneNames, createBackbone } from './backbones.ts';
import { applyDilatedLastStage, applyLastStage, dilatedTrunkMap } from './later-stages.ts';
import { ResNet } from './resnet.ts';
import { Trunk, trunkMap } from './trunk.ts';

function noise(shape: number[], isZero = (_at: number) => false): Tensor {
  const random = new Random(...shape);
  const length = shape.reduce((product, extent) => product * extent);
  return tensor(
    Float32Array.from({ length }, (_, at) => (isZero(at) ? 0 : random.between(-1, 1))),
    shape,
  );
}

const narrowResNet = () => new ResNet({ depth: 18, stemChannels: 4 }).seed(1);

/** Two graphs of the same operations on the same variables give the same text. */
function structureOf(node: Tensor, seen = new Map<Tensor, number>(), lines: string[] = []): string[] {
  if (seen.has(node)) return lines;
  for (const input of node.inputs) if (input) structureOf(input, seen, lines);
  seen.set(node, lines.length);
  const source = 'trainable' in node ? node.id : node.inputs.map((input) => input && seen.get(input));
  lines.push(`${node.primitive.name} ${node} ${JSON.stringify(node.attributes)} ${source}`);
  return lines;
}

test.each(backboneNames)('the trunk and the last stage of %s make up the whole', (name) => {
  const backbone = createBackbone({ backbone: name });
  const pixels = full([1, 128, 128, 3], 0);
  const joined = applyLastStage(backbone, trunkMap(backbone, pixels));
  expect(structureOf(joined)).toEqual(structureOf(backbone.forward(pixels).at(-1) as Tensor));
});

test('the dilated last stage equals dilated filters, where the first row and column are zero', async () => {
  const backbone = narrowResNet();
  const map = noise([2, 6, 8, 16], (at) => (at >> 4) % 8 === 0 || (at >> 7) % 6 === 0);
  const apply = (layer: Conv2d, x: Tensor, dilation: number): Tensor => {
    const padding = dilation * (layer.weight.shape[1] >> 1);
    return layer.norm?.forward(conv2d(x, layer.weight, { dilation, padding })) as Tensor;
  };
  const expected = backbone.stages[3].reduce((x, { layers, shortcut }) => {
    const branch = apply(layers[1], apply(layers[0], x, shortcut ? 1 : 2).relu(), 2);
    return branch.add(shortcut ? apply(shortcut, x, 1) : x).relu();
  }, map);
  const found = applyDilatedLastStage(backbone, map);
  expect(found.shape).toEqual([2, 6, 8, 32]);
  expect((await expected.max().data())[0]).toBeGreaterThan(1);
  expect((await found.sub(expected).abs().max().data())[0]).toBeLessThan(1e-4);
});

test('the dilated trunk has the trunk at its even cells, and the trunk of a moved image at the others', async () => {
  const backbone = narrowResNet();
  // The picture lies in a margin of zeros, so moving it loses nothing.
  const picture = noise([1, 32, 32, 3]);
  const at = (top: number, left: number) => {
    const beside = concat([full([1, 32, left, 3], 0), picture], 2);
    return fitMap(concat([full([1, top, left + 32, 3], 0), beside], 1), 256, 256);
  };
  const phases = dilatedTrunkMap(backbone, at(112, 112)).reshape([16, 2, 16, 2, 16]);
  for (const [down, across] of [
    [0, 0],
    [0, 1],
    [1, 0],
    [1, 1],
  ]) {
    const expected = trunkMap(backbone, at(112 - 8 * down, 112 - 8 * across));
    const found = phases
      .slice(1, down, down + 1)
      .slice(3, across, across + 1)
      .reshape(expected.shape);
    expect((await expected.max().data())[0]).toBeGreaterThan(1);
    expect((await found.sub(expected).abs().max().data())[0]).toBeLessThan(1e-4);
  }
});

test('a trunk holds the variables before the last stage, under their own names', () => {
  const whole = narrowResNet();
  const expected = [...whole.variables().keys()].filter((name) => !name.startsWith('stages.3'));
  expect([...new Trunk(whole).variables().keys()]).toEqual(expected);
});

test("training through the trunk leaves the last stage's statistics alone", async () => {
  const backbone = narrowResNet();
  await compile(() => ({ map: trunkMap(backbone, noise([1, 64, 64, 3])) }), { training: true })({});
  const hasMoved = async (stage: number) =>
    (await backbone.variables().get(`stages.${stage}.1.layers.1.norm.mean`)?.data())?.some(Boolean);
  expect([await hasMoved(2), await hasMoved(3)]).toEqual([true, false]);
});
