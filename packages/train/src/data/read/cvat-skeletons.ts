import { childNamed, groupBy, parseXml, type XmlElement } from '@det/core/internal';
import type { KeypointLayout } from '@det/models';
import type { LabelledKeypoint, Problem } from '../dataset.ts';
import { tidyName } from '../fields.ts';
import { settleLayout } from '../keypoint-layouts.ts';
import { isYes } from './attributes.ts';
import { countPoints } from './keypoints.ts';
import type { Shape } from './shapes.ts';
import { elementError, xmlPoints } from './xml-fields.ts';

const textOf = (label: XmlElement, name: string): string => tidyName(childNamed(label, name)?.text ?? '');

/** A skeleton label's points, and the drawing that joins them. */
export interface SkeletonLabel {
  names: string[];
  svg: string;
}

/** The skeletons among a task's labels, by name. Their points are labels too, with a parent. */
export function listSkeletons(labels: readonly XmlElement[]): Map<string, SkeletonLabel> {
  const points = groupBy(labels, (label) => textOf(label, 'parent'));
  const skeletons = new Map<string, SkeletonLabel>();
  for (const label of labels) {
    const name = textOf(label, 'name');
    const own = name && !textOf(label, 'parent') && points.get(name);
    if (own)
      skeletons.set(name, { names: own.map((point) => textOf(point, 'name')), svg: textOf(label, 'svg') });
  }
  return skeletons;
}

/** The lines of the drawing join nodes, and each node names its point or has that point's place. */
export async function layoutOfSkeleton(
  file: string,
  [label, { names, svg }]: [string, SkeletonLabel],
  problems: Problem[],
): Promise<KeypointLayout> {
  const report = (message: string) => problems.push({ file, message: `skeleton "${label}": ${message}` });
  const parts: XmlElement['attributes'][] = [];
  await parseXml(file, [`<g>${svg}</g>`], (part) => {
    for (const { attributes } of [part, ...part.children]) parts.push(attributes);
  }).catch(() => report('its drawing cannot be read, so its lines are dropped'));
  const nodes = new Map(parts.map((part) => [part['data-node-id'], part['data-label-name']]));
  const numberOf = (node = ''): number => names.indexOf(tidyName(nodes.get(node) ?? '')) + 1 || Number(node);
  const skeleton = parts
    .filter((part) => part['data-type'] === 'edge')
    .map((edge) => [edge['data-node-from'], edge['data-node-to']].map(numberOf));
  return settleLayout({ names, skeleton }, report);
}

/** The labelled points of a <skeleton>. Those that are `outside` are not. */
export function readSkeleton(file: string, element: XmlElement, label?: SkeletonLabel): LabelledKeypoint[] {
  const drawn = element.children.filter(({ name }) => name === 'points');
  const seen = new Set<string>();
  return drawn.flatMap((point) => {
    const { label: written = '', outside, occluded } = point.attributes;
    const name = tidyName(written);
    if (!name || seen.has(name) || (label && !label.names.includes(name))) {
      const cause = seen.has(name) ? 'twice' : 'that its label does not list';
      throw elementError(file, point, `the skeleton has a point "${name}" ${cause}`);
    }
    seen.add(name);
    if (isYes(outside)) return [];
    const values = xmlPoints(file, point);
    if (values.length !== 2)
      throw elementError(
        file,
        point,
        `expected one point for "${name}" but found ${countPoints(values.length, 2)}`,
      );
    return { name, x: values[0], y: values[1], visibility: isYes(occluded) ? 1 : 2 };
  });
}

/** A skeleton that is grouped with one other object is that object's points. Any other is an object itself. */
export function joinSkeletons(objects: readonly Shape[], skeletons: readonly Shape[]): Shape[] {
  const groups = groupBy([...objects, ...skeletons], ({ group }) => group);
  const alone = skeletons.filter(({ group, keypoints }) => {
    const members = group === undefined ? [] : (groups.get(group) ?? []);
    if (members.length !== 2 || members[0].keypoints) return true;
    members[0].keypoints = keypoints;
    return false;
  });
  return objects.concat(alone);
}
