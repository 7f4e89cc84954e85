/** A pattern in a tensor's name, and its replacement. */
export type Rule = readonly [RegExp, string];

/** Applies every rule that matches, in order. */
export const rename = (name: string, rules: readonly Rule[]): string =>
  rules.reduce((renamed, rule) => renamed.replace(...rule), name);

/** The same tensors under new names. */
export const renameAll = <Value>(
  tensors: ReadonlyMap<string, Value>,
  rules: readonly Rule[],
): Map<string, Value> => new Map([...tensors].map(([name, tensor]) => [rename(name, rules), tensor]));
