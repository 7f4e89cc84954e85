import { DetError, full, Module, parseOptions, type Tensor } from '@det/core';
import { z } from 'zod';
import type { Backbone } from '../../network/backbone.ts';
import { declareClassRows } from '../../network/class-rows.ts';
import type { Task } from '../../network/network.ts';
import { darknetNormalisation } from '../../parts/backbones/darknet.ts';
import { LayerStack } from '../../parts/darknet/layer-stack.ts';
import { WordTree } from '../../parts/word-tree.ts';
import { treeOptions } from '../yolo/options.ts';
import { multiScale, Yolo } from '../yolo/yolo.ts';
import { CfgDescription } from './description.ts';

/** What a checkpoint calls a model that was built from a cfg. */
export const darknetModel = 'darknet';

function schemaFor(task: Task) {
  const { parents, treeThreshold } = treeOptions(task);
  return z.object({
    /** The cfg's name and its text. */
    file: z.string(),
    cfg: z.string(),
    frozenNorm: z.boolean().default(false),
    epsilon: z.number().min(0).default(1e-5),
    parents: parents.optional(),
    treeThreshold,
  });
}

export type DarknetOptions = z.input<ReturnType<typeof schemaFor>>;

/** A cfg does not say where its backbone ends, so all of its layers come after this. */
class NoBackbone extends Module implements Backbone {
  readonly features = [{ channels: 3, stride: 1 }];
  readonly normalisation = darknetNormalisation;
  readonly forward = (pixels: Tensor): Tensor[] => [pixels];
  readonly publishedName = (name: string): string => name;
}

/** The network of a Darknet cfg, for the task's classes, whatever number the cfg has. */
export function darknet(task: Task, options: DarknetOptions): Yolo {
  const config = parseOptions(schemaFor(task), options, 'darknet');
  const { file, cfg, parents, treeThreshold } = config;
  const description = new CfgDescription(cfg, file);
  const { input, sections, heads, head } = description;
  if (parents && heads[0].name !== 'region') throw heads[0].error('cannot use a tree. Only [region] can.');

  const neck = new LayerStack(
    [full([1, input.height, input.width, 3], 0)],
    description.layers(task.classCount),
    config,
  );
  if (heads[0].name === 'detection')
    declareClassRows(neck.layers.findLast(Boolean) as Module, { sharedLast: true });
  const size = Math.max(input.width, input.height);
  const fixedSize = sections.some(({ name }) => name === 'connected' || name === 'local');
  if (fixedSize && task.size !== size)
    throw new DetError('bad-option', `${file} takes only the size ${size}, not ${task.size}.`, {
      option: 'size',
    });
  const strides = neck.shapes.map(([, , columns]) => 2 ** Math.round(Math.log2(input.width / columns)));
  const tree = parents && new WordTree(parents);
  return new Yolo({
    config,
    backbone: new NoBackbone(),
    neck,
    head: head.create(strides[sections.indexOf(heads[0])], { tree, treeThreshold }),
    stride: fixedSize ? 1 : Math.max(...strides),
    fixedSize,
    preprocessing: {
      antialias: false,
      ...(input.width !== input.height && { aspect: input.width / input.height }),
    },
    augmentation: { ...multiScale(task.size), ...(!description.isMultiScale && { scale: [1, 1] }) },
  });
}
