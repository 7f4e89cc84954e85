import { type ImageSize, maskPixels, type Rle } from '@det/core';
import { encodeBinary } from '@thi.ng/rle-pack';
import type { LabelledObject } from '../dataset.ts';
import { type Entry, type LabelWriter, type Lose, outlineOf, type Part } from './writer.ts';
import { xmlTextFor } from './xml.ts';

const text = xmlTextFor('Label Studio');

/** The tags of the labelling configuration, by their names in it. `label` is that of Label Studio's own template. */
const TOOLS = { label: 'RectangleLabels', polygon: 'PolygonLabels', brush: 'BrushLabels' };
type Tool = keyof typeof TOOLS;

interface Context {
  classes: readonly string[];
  lose: Lose;
  /** The tools that the regions so far need. */
  tools: Set<Tool>;
}

/** A brush's bytes unpack to the whole image in RGBA. */
function brushBytes(mask: Rle): number[] {
  const rgba = new Uint8Array(new Int32Array(maskPixels(mask).data).map((inside) => -inside).buffer);
  return Array.from(encodeBinary(rgba, rgba.length));
}

function shapeOf(object: LabelledObject, size: ImageSize, lose: Lose): [Tool, value: object] {
  const inPercent = ([x, y]: number[]) =>
    [x / size.width, y / size.height].map((share) => Math.round(share * 1e8) / 1e6);
  const outline = outlineOf(object, size, lose);
  if (Array.isArray(outline)) return ['polygon', { points: outline.map(inPercent), closed: true }];
  if (outline) return ['brush', { format: 'rle', rle: brushBytes(outline) }];
  const { x1, y1, x2, y2 } = object.box;
  const [x, y] = inPercent([x1, y1]);
  const [width, height] = inPercent([x2 - x1, y2 - y1]);
  return ['label', { x, y, width, height, rotation: 0 }];
}

function regionsOf({ sample }: Entry, task: number, { classes, lose, tools }: Context) {
  return sample.objects.flatMap((object, index) => {
    if (object.crowd) {
      lose('Label Studio has no crowds, so they are left out');
      return [];
    }
    if (object.difficult) lose('Label Studio has no "difficult" flag, so it is dropped');
    const [tool, value] = shapeOf(object, sample, lose);
    const type = TOOLS[tool].toLowerCase();
    tools.add(tool);
    return {
      id: `${task}-${index}`,
      type,
      from_name: tool,
      to_name: 'image',
      original_width: sample.width,
      original_height: sample.height,
      image_rotation: 0,
      value: { ...value, [type]: [classes[object.classId]] },
      score: object.score,
    };
  });
}

/** Images in no split hold a model's detections, which are predictions until somebody accepts them. */
function* tasksJson({ split, entries }: Part, context: Context): Generator<string> {
  yield '[';
  for (const [index, entry] of entries.entries()) {
    const image = `/data/local-files/?d=${entry.path.split('/').map(encodeURIComponent).join('/')}`;
    const result = regionsOf(entry, index, context);
    const score = result.reduce((sum, region) => sum + (region.score ?? 0) / result.length, 0);
    const labels = split
      ? { annotations: [{ was_cancelled: false, result }] }
      : { predictions: [{ model_version: 'det', score, result }] };
    yield `${index > 0 ? ',' : ''}\n${JSON.stringify({ data: { image }, ...labels })}`;
  }
  yield '\n]\n';
}

function configuration({ classes, tools }: Context): string {
  const labels = classes.map((name) => `    <Label value="${text(name)}"/>\n`).join('');
  const tags = [...tools].map(
    (tool) => `  <${TOOLS[tool]} name="${tool}" toName="image">\n${labels}  </${TOOLS[tool]}>\n`,
  );
  return `<View>\n  <Image name="image" value="$image" zoom="true"/>\n${tags.join('')}</View>\n`;
}

/** `tasks.json` or `SPLIT.json`, whose images are local files, and the project's `labeling-config.xml`. */
export const labelStudioWriter: LabelWriter = {
  pairsByStem: false,
  sharesFolder: true,
  imageFolder: () => 'images',

  *files(parts, classes, lose) {
    const context: Context = { classes, lose, tools: new Set(['label']) };
    for (const part of parts) yield [`${part.split ?? 'tasks'}.json`, tasksJson(part, context)];
    yield ['labeling-config.xml', configuration(context)];
  },
};
