// What labelling tools say of an object besides its class and outline. A name means the same in every format.
import { parseDecimal } from '../fields.ts';
import type { Extra, StatedObject } from './labels.ts';
import { turnedBounds } from './shapes.ts';

export type Attribute = [name: string, value: unknown];

/** Whether a value says yes, in one of the ways that tools write it. */
export const isYes = (value: unknown): boolean => /^(1|1\.0|true|yes)$/i.test(String(value).trim());

const isUnset = (value: unknown): boolean =>
  /^(|0|0\.0|false|no|none|null|undefined|unspecified)$/i.test(String(value).trim());

/** Notes that the object's labels hold something that det does not read. */
export function addExtra(object: StatedObject, extra: Extra): void {
  if (!object.extras?.includes(extra)) object.extras = [...(object.extras ?? []), extra];
}

export const namesCrowd = (name: string): boolean => /^(is_?)?crowd$/i.test(name);

/** Sets an object's flags from its attributes, and returns it. */
export function applyAttributes<Stated extends StatedObject>(
  object: Stated,
  attributes: Iterable<Attribute>,
): Stated {
  for (const [name, value] of attributes) {
    if (namesCrowd(name)) object.crowd ||= isYes(value);
    else if (/^ignored?$/i.test(name)) object.ignore ||= isYes(value);
    else if (/^difficult$/i.test(name)) object.difficult ||= isYes(value);
    else if (name === 'track_id') addExtra(object, 'track ids');
    else if (name !== 'keyframe' && !isUnset(value)) addExtra(object, 'attributes');
  }
  return object;
}

/**
 * As `applyAttributes`, for the formats in which CVAT writes a turned box upright, with its angle as an attribute.
 * An outline is written as it lies, so the box of an object that has one needs no turning.
 */
export function applyCvatAttributes(object: StatedObject, attributes: readonly Attribute[]): StatedObject {
  const rotation = attributes.find(([name]) => name === 'rotation');
  const degrees = rotation ? parseDecimal(String(rotation[1]).trim()) : Number.NaN;
  if (Number.isNaN(degrees)) return applyAttributes(object, attributes);
  if (degrees !== 0 && !object.segmentation)
    Object.assign(object, turnedBounds(object.box, degrees), { area: undefined });
  return applyAttributes(
    object,
    attributes.filter((attribute) => attribute !== rotation),
  );
}
