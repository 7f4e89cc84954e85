import { DetError, type ImageSize } from '@det/core';
import type { LayerPlan } from '../../parts/darknet/layer-stack.ts';
import { output } from '../../parts/darknet/layers.ts';
import { parseCfg, type Section } from './cfg.ts';
import { type HeadOutput, type HeadPlan, headSections } from './head-sections.ts';
import { type LayerContext, layerSections } from './layer-sections.ts';
import { trainingOptions } from './training-options.ts';

const isHead = ({ name }: Section): boolean => Object.hasOwn(headSections, name);

/** A layer's misfit shows only once shapes are known, and is then reported at its section's line. */
const blaming =
  (section: Section, plan: LayerPlan): LayerPlan =>
  (examples, createNorm) => {
    try {
      const layer = plan(examples, createNorm);
      layer.forward(examples);
      return layer;
    } catch (cause) {
      throw section.error(`does not fit the layers before it: ${(cause as Error).message}.`);
    }
  };

/** The detector that a cfg describes. */
export class CfgDescription {
  readonly input: ImageSize;
  readonly classCount: number;
  /** The path of its WordTree, as the cfg gives it. */
  readonly tree: string | undefined;
  readonly head: HeadPlan;
  /** The sections after `[net]`, and those of them that are heads. */
  readonly sections: Section[];
  readonly heads: Section[];
  /** Whether Darknet trains it at changing sizes. */
  readonly isMultiScale: boolean;

  /** `file` is for messages. */
  constructor(cfg: string, file: string) {
    const [net, ...sections] = parseCfg(cfg, file);
    net.require({ channels: 3, letter_box: 0 });
    const [width, height] = ['width', 'height'].map((key) =>
      net.integer(key, undefined, { least: 32, most: 16_384 }),
    );
    net.finish(trainingOptions.net);
    this.input = { width, height };
    this.sections = sections;
    this.heads = sections.filter(isHead);

    const unknown = sections.find(
      (section) => !isHead(section) && !Object.hasOwn(layerSections, section.name),
    );
    if (unknown) {
      const known = Object.keys({ ...layerSections, ...headSections }).join(', ');
      throw unknown.error(`is not a section that det supports. It reads detectors made of ${known}.`);
    }
    const [first] = this.heads;
    if (!first)
      throw new DetError(
        'bad-file',
        `${file} is not a detector: it has no [yolo], [region] or [detection] section.`,
      );
    this.classCount = first.integer('classes', 20);
    const odd = this.heads.find(
      (head) => head.name !== first.name || head.integer('classes', 20) !== this.classCount,
    );
    if (odd)
      throw odd.error(
        `must be a [${first.name}] with classes=${this.classCount}, as on line ${first.line}.`,
        'classes',
      );
    this.head = headSections[first.name](this.heads);
    this.tree = first.name === 'region' ? first.text('tree') : undefined;
    // Darknet reads it from its last layer alone.
    this.isMultiScale = this.heads[this.heads.length - 1].number('random', 0) > 0;
    this.heads.forEach((head, index) => {
      head.finish(trainingOptions.head);
      this.#checkFeeder(head, this.head.outputs[index]);
    });
  }

  /** Its layers, with those that feed a head as wide as `classCount` classes need. */
  layers(classCount: number): LayerPlan[] {
    const outputOf = (section: Section): HeadOutput | undefined =>
      this.head.outputs[this.heads.indexOf(section)];
    return this.sections.map((section, index) => {
      if (isHead(section)) return output(outputOf(section)?.arrange);
      const fed = outputOf(this.sections[index + 1]);
      const context: LayerContext = {
        index,
        outputs: fed && { count: fed.count(classCount), biases: fed.biases?.(classCount) },
      };
      const plan = layerSections[section.name](section, context);
      section.finish(trainingOptions.layer);
      return blaming(section, plan);
    });
  }

  #checkFeeder(head: Section, { feeder, count }: HeadOutput): void {
    const before = this.sections[this.sections.indexOf(head) - 1];
    if (before?.name !== feeder.name) throw head.error(`must follow a [${feeder.name}].`);
    const [given, needed] = [before.integer(feeder.option, 1), count(this.classCount)];
    if (given === needed) return;
    throw before.error(
      `has ${feeder.option}=${given}, but the [${head.name}] after it needs ${needed} for its ${this.classCount} classes.`,
      feeder.option,
    );
  }
}
