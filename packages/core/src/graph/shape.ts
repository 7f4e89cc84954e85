export type Shape = readonly number[];

export function sizeOf(shape: Shape): number {
  let size = 1;
  for (let axis = 0; axis < shape.length; axis++) size *= shape[axis];
  return size;
}

export const sameShape = (a: Shape, b: Shape): boolean =>
  a.length === b.length && a.every((extent, axis) => extent === b[axis]);

export const formatShape = (shape: Shape): string => `[${shape.join(', ')}]`;

export const roundUp = (value: number, multiple: number): number => Math.ceil(value / multiple) * multiple;

export function checkShape(op: string, shape: Shape): Shape {
  if (!shape.every((extent) => Number.isInteger(extent) && extent >= 0)) {
    throw new Error(`${op}: ${formatShape(shape)} is not a shape`);
  }
  return shape;
}

/** An axis counted from the front. Negative axes count from the back. */
export function resolveAxis(op: string, axis: number, shape: Shape): number {
  if (!Number.isInteger(axis) || axis < -shape.length || axis >= shape.length) {
    throw new Error(`${op}: shape ${formatShape(shape)} has no axis ${axis}`);
  }
  return axis < 0 ? axis + shape.length : axis;
}

/** The shape that all of `shapes` stretch to, by NumPy's rule. */
export function broadcastShapes(op: string, shapes: readonly Shape[]): Shape {
  const rank = Math.max(...shapes.map((shape) => shape.length));
  const result = new Array<number>(rank).fill(1);
  for (const shape of shapes) {
    shape.forEach((extent, index) => {
      const axis = index + rank - shape.length;
      if (result[axis] === 1) result[axis] = extent;
      else if (extent !== 1 && extent !== result[axis]) {
        throw new Error(`${op}: shapes ${shapes.map(formatShape).join(' and ')} do not broadcast`);
      }
    });
  }
  return result;
}
