// Each function reads one of a file's blocks: it files the tensors under `name`, and gives the block's plan.
import type { ModuleRecord } from '@det/core/internal';
import { headsFor } from '../../detectors/csp-yolo/blocks.ts';
import type { BlockPlan, CspPlan } from '../../detectors/csp-yolo/plan.ts';
import { isOneOf, type Translator } from './translator.ts';

type Unit = Pick<CspPlan, 'unit' | 'inner' | 'residual'>;

/** A layer whose output is split in two. It gives the width of a half. */
function readHalves(from: Translator, module: ModuleRecord, name: string): number {
  from.layer(module, `${name}.halves.0`, { takes: (output, outputs) => output < outputs / 2 });
  return from.layer(module, `${name}.halves.1`, { takes: (output, outputs) => output >= outputs / 2 });
}

function readBottleneck(from: Translator, module: ModuleRecord, name: string): Unit {
  const layers = from.parts(from.expectClass(module, 'Bottleneck'), ['cv1', 'cv2']);
  const [inner] = layers.map((layer, at) => from.layer(layer, `${name}.layers.${at}`));
  return { unit: 'bottleneck', inner, residual: module.attributes.get('add') === true };
}

function readAttentionUnit(from: Translator, module: ModuleRecord, name: string): void {
  const [attention, feedForward] = from.parts(from.expectClass(module, 'PSABlock'), ['attn', 'ffn']);
  if (module.attributes.get('add') !== true) throw from.lacks(module, 'attention without a residual');
  const [joint, projection, positions] = from.parts(from.expectClass(attention, 'Attention'), [
    'qkv',
    'proj',
    'pe',
  ]);
  const channels = from.layer(projection, `${name}.projection`, { linear: true });
  const heads = headsFor(channels);
  const depth = channels / heads / 2;
  from.expectAttributes(attention, { num_heads: heads, key_dim: depth });
  // Each head has its queries, its keys and then twice as many values.
  ['queries', 'keys', 'values'].forEach((part, at) => {
    const takes = (output: number): boolean => Math.min(Math.floor(output / depth) % 4, 2) === at;
    from.layer(joint, `${name}.${part}`, { linear: true, takes });
  });
  from.layer(positions, `${name}.positions`, { linear: true });
  for (const [at, layer] of from.list(feedForward, 2).entries()) {
    from.layer(layer, `${name}.feedForward.${at}`, { linear: at === 1 });
  }
}

/** The form that all the units of a `list` share. */
function sharedForm(from: Translator, list: ModuleRecord, [first, ...others]: Unit[]): Unit {
  if (others.every(({ unit, residual }) => unit === first.unit && residual === first.residual)) return first;
  throw from.lacks(list, 'units of several kinds');
}

function readUnit(from: Translator, module: ModuleRecord, name: string): Unit {
  if (isOneOf(module, 'Sequential')) {
    const [bottleneck, attention] = from.list(module, 2);
    readAttentionUnit(from, attention, `${name}.1`);
    return { ...readBottleneck(from, bottleneck, `${name}.0`), unit: 'attention' };
  }
  if (!isOneOf(module, 'C3k')) return readBottleneck(from, module, `${name}.0`);
  const [entry, bypass, exit, list] = from.parts(module, ['cv1', 'cv2', 'cv3', 'm']);
  for (const [own, layer] of Object.entries({ entry, bypass, exit })) from.layer(layer, `${name}.0.${own}`);
  const units = from.list(list, 2).map((unit, at) => readBottleneck(from, unit, `${name}.0.units.${at}`));
  return { ...sharedForm(from, list, units), unit: 'nested' };
}

export function readCsp(from: Translator, module: ModuleRecord, name: string): CspPlan {
  const [entry, exit, list] = from.parts(from.expectClass(module, 'C2f', 'C3k2'), ['cv1', 'cv2', 'm']);
  const units = from.list(list).map((unit, at) => readUnit(from, unit, `${name}.units.${at}`));
  const [hidden, outputs] = [readHalves(from, entry, name), from.layer(exit, `${name}.exit`)];
  return { kind: 'csp', outputs, hidden, repeats: units.length, ...sharedForm(from, list, units) };
}

function readPooling(from: Translator, module: ModuleRecord, name: string): BlockPlan {
  const [entry, exit, pooling] = from.parts(module, ['cv1', 'cv2', 'm']);
  from.expectAttributes(from.expectClass(pooling, 'MaxPool2d'), { kernel_size: 5, stride: 1, padding: 2 });
  const activation = entry.children.get('act');
  const activated = !(activation && isOneOf(activation, 'Identity'));
  from.layer(entry, `${name}.entry`, { linear: !activated });
  const residual = module.attributes.get('add') === true;
  return { kind: 'pooling', outputs: from.layer(exit, `${name}.exit`), activated, residual };
}

function readAttention(from: Translator, module: ModuleRecord, name: string): BlockPlan {
  const [entry, exit, list] = from.parts(module, ['cv1', 'cv2', 'm']);
  readHalves(from, entry, name);
  const units = from.list(list);
  for (const [at, unit] of units.entries()) readAttentionUnit(from, unit, `${name}.units.${at}`);
  return { kind: 'attention', outputs: from.layer(exit, `${name}.exit`), repeats: units.length };
}

/** Any block of a backbone. */
export function readBlock(from: Translator, module: ModuleRecord, name: string): BlockPlan {
  if (isOneOf(module, 'Conv')) return { kind: 'halving', outputs: from.layer(module, name, { stride: 2 }) };
  if (isOneOf(module, 'SPPF')) return readPooling(from, module, name);
  return (isOneOf(module, 'C2PSA') ? readAttention : readCsp)(from, module, name);
}
