import { sameShape, type Variable } from '@det/core';
import { carryClassRows } from '../network/class-rows.ts';
import { carryPointRows, hasPointAxis } from '../network/point-rows.ts';

/** Variables of a network, by name, and the classes that it was built for. */
export interface ClassWeights {
  variables: ReadonlyMap<string, Variable>;
  /** A class whose name is not known has none. */
  classes: readonly (string | undefined)[];
}

/**
 * Copies between two networks of one architecture all that does not depend on the classes, and the rows of each class
 * whose name stays. `wider` are the variables of `to` with one more class, which show those that grow. `points`
 * are the `pointSources`, where the keypoints change.
 */
export async function carryWeights(
  from: ClassWeights,
  to: ClassWeights,
  wider: ClassWeights['variables'],
  points?: readonly number[],
): Promise<void> {
  const places = new Map(from.classes.map((name, classId) => [name, classId]));
  const change = { oldCount: from.classes.length, sources: to.classes.map((name) => places.get(name) ?? -1) };
  for (const [name, variable] of to.variables) {
    const [before, grown] = [from.variables.get(name), wider.get(name) as Variable];
    if (!before) continue;
    if (points && hasPointAxis(variable)) {
      const values = await variable.data();
      carryPointRows(variable, values, await before.data(), points);
      await variable.set(values);
    } else if (sameShape(grown.shape, variable.shape)) {
      await variable.set(await before.data());
    } else if (sameShape(grown.shape.slice(1), variable.shape.slice(1))) {
      const values = await variable.data();
      carryClassRows(variable, values, await before.data(), grown.shape[0] - variable.shape[0], change);
      await variable.set(values);
    }
  }
}
