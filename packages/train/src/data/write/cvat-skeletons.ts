// A skeleton label of CVAT takes no box. So each class with points gets a second label, and a group joins the two shapes.
import type { KeypointLayout } from '@det/models';
import type { LabelledObject } from '../dataset.ts';
import { pointsInOrder, skeletonFromOne } from './keypoints.ts';
import { roundPixels } from './writer.ts';
import { xmlTextFor } from './xml.ts';

const text = xmlTextFor('CVAT');

/** The name of the skeleton label of each class that has points. */
export function nameSkeletons(
  classes: readonly string[],
  objects: readonly LabelledObject[],
): Map<number, string> {
  const taken = new Set(classes);
  const names = new Map<number, string>();
  for (const { classId, keypoints } of objects) {
    if (!keypoints || names.has(classId)) continue;
    let name = `${classes[classId]} skeleton`;
    while (taken.has(name)) name += '_';
    taken.add(name);
    names.set(classId, name);
  }
  return names;
}

/** CVAT's template for a new skeleton, in a square of 100: the points on a circle. */
function svgOf(layout: KeypointLayout): string {
  const places = layout.names.map((_, point) =>
    [Math.sin, Math.cos].map((ratio) =>
      roundPixels(50 - 40 * ratio((2 * Math.PI * point) / layout.names.length)),
    ),
  );
  const lines = skeletonFromOne(layout).map(([from, to]) => {
    const [[x1, y1], [x2, y2]] = [places[from - 1], places[to - 1]];
    return `<line x1="${x1}" y1="${y1}" x2="${x2}" y2="${y2}" data-type="edge" data-node-from="${from}" data-node-to="${to}"></line>`;
  });
  const nodes = places.map(
    ([x, y], point) =>
      `<circle r="1.5" cx="${x}" cy="${y}" data-type="element node" data-element-id="${point + 1}" ` +
      `data-node-id="${point + 1}" data-label-name="${text(layout.names[point])}"></circle>`,
  );
  return [...lines, ...nodes].join('');
}

export function skeletonLabelXml(name: string, layout: KeypointLayout): string {
  const points = layout.names.map(
    (point) =>
      `    <label><name>${text(point)}</name><type>points</type><parent>${text(name)}</parent></label>\n`,
  );
  return `    <label><name>${text(name)}</name><type>skeleton</type><svg>${text(svgOf(layout))}</svg></label>\n${points.join('')}`;
}

export const skeletonLabelJson = (name: string, layout: KeypointLayout): object => ({
  name,
  type: 'skeleton',
  attributes: [],
  sublabels: layout.names.map((point) => ({ name: point, type: 'points', attributes: [] })),
  svg: svgOf(layout),
});

/** `shared` holds the attributes that it has in common with its box. A point without a label is `outside`. */
export function skeletonXml(
  object: LabelledObject,
  name: string,
  layout: KeypointLayout,
  shared: string,
): string {
  const { x1, y1, x2, y2 } = object.box;
  const points = pointsInOrder(object, layout).map((point, at) => {
    const { x = (x1 + x2) / 2, y = (y1 + y2) / 2, visibility = 0 } = point ?? {};
    const flags = `outside="${Number(visibility === 0)}" occluded="${Number(visibility === 1)}"`;
    return `      <points label="${text(layout.names[at])}" ${flags} points="${roundPixels(x)},${roundPixels(y)}"></points>\n`;
  });
  return `    <skeleton label="${text(name)}" ${shared} z_order="0">\n${points.join('')}    </skeleton>\n`;
}
