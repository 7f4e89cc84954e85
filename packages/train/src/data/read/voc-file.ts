import { childNamed, parseXml, readText, type XmlElement } from '@det/core/internal';
import { parseSide } from '../fields.ts';
import { type Attribute, applyCvatAttributes } from './attributes.ts';
import type { ClassList } from './class-list.ts';
import type { StatedImage, StatedObject } from './labels.ts';
import { elementError, xmlNumber } from './xml-fields.ts';

type VocFile = Pick<StatedImage, 'width' | 'height' | 'objects'>;

function onlyChild(file: string, parent: XmlElement, name: string): XmlElement {
  let found = parent;
  let count = 0;
  for (const child of parent.children) {
    if (child.name !== name) continue;
    found = child;
    count++;
  }
  if (count === 1) return found;
  throw elementError(file, parent, `expected one <${name}> in <${parent.name}> but found ${count}`);
}

const FLAG_TAGS = ['difficult', 'ignore', 'iscrowd', 'truncated', 'occluded', 'pose'];

/** VOC's own flags, and the `<attributes>` that CVAT adds. */
function attributesOf({ children }: XmlElement): Attribute[] {
  const attributes: Attribute[] = [];
  for (const { name, text, children: listed } of children) {
    if (name === 'attributes') {
      for (const item of listed) {
        attributes.push([childNamed(item, 'name')?.text.trim() ?? '', childNamed(item, 'value')?.text]);
      }
    } else if (text !== '0' && text !== 'Unspecified' && FLAG_TAGS.includes(name))
      attributes.push([name, text]);
  }
  return attributes;
}

function readObject(file: string, object: XmlElement, classes: ClassList): StatedObject {
  const name = onlyChild(file, object, 'name');
  if (!name.text.trim()) throw elementError(file, name, 'the class has no name');
  const corners = onlyChild(file, object, 'bndbox');
  const corner = (tag: string): number => {
    const element = onlyChild(file, corners, tag);
    return xmlNumber(file, element, tag, element.text);
  };
  const stated = {
    classId: classes.idOf(name.text),
    box: { x1: corner('xmin'), y1: corner('ymin'), x2: corner('xmax'), y2: corner('ymax') },
    position: object.line,
  };
  const attributes = attributesOf(object);
  return attributes.length > 0 ? applyCvatAttributes(stated, attributes) : stated;
}

/**
 * Reads one VOC file, or gives undefined for XML of another kind. Corners are taken as written, with no shift
 * for VOC's 1-based origin, since labelling tools write 0-based values into the same tags.
 */
export async function readVocFile(file: string, classes: ClassList): Promise<VocFile | undefined> {
  const children: XmlElement[] = [];
  const root = await parseXml(file, [await readText(file)], (child) => children.push(child));
  if (root !== 'annotation') return undefined;
  const size = children.find(({ name }) => name === 'size');
  return {
    width: parseSide(childNamed(size, 'width')?.text),
    height: parseSide(childNamed(size, 'height')?.text),
    objects: children
      .filter(({ name }) => name === 'object')
      .map((object) => readObject(file, object, classes)),
  };
}
