import { InvalidArgumentError } from 'commander';

export const decimal = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** `Number` alone would take '' and '0x10', and `parseFloat` reads '0,5' as 0. */
const numberParser =
  (expected: string, fits: (value: number) => boolean) =>
  (text: string): number => {
    const value = Number(text);
    if (decimal.test(text) && Number.isFinite(value) && fits(value)) return value;
    throw new InvalidArgumentError(`Expected ${expected}.`);
  };

export const integer = numberParser('a whole number', Number.isSafeInteger);
export const count = numberParser('a whole number of at least 1', (n) => Number.isSafeInteger(n) && n >= 1);
export const countUpTo = (most: number) =>
  numberParser(`a whole number from 1 to ${most}`, (n) => Number.isInteger(n) && n >= 1 && n <= most);
export const fraction = numberParser('a number from 0 to 1, such as 0.5', (n) => n >= 0 && n <= 1);
export const scaleShare = numberParser('a number from 0 to below 0.9, such as 0.2', (n) => n >= 0 && n < 0.9);
export const belowOne = numberParser('a number from 0 to below 1, such as 0.999', (n) => n >= 0 && n < 1);
export const positive = numberParser('a number above 0, such as 0.5', (n) => n > 0);
export const nonNegative = numberParser('a number of at least 0, such as 0.5', (n) => n >= 0);

/** Reads values with commas between them. */
export const listOf =
  (parse: (text: string) => number) =>
  (text: string): number[] =>
    text.split(',').map(parse);

/** Adds the value to those of the flag's earlier uses. */
export const repeated = (text: string, earlier: string[] = []): string[] => [...earlier, text];

export function jsonObject(text: string): Record<string, unknown> {
  try {
    const value = JSON.parse(text);
    if (Object.getPrototypeOf(value) === Object.prototype) return value;
  } catch {
    // Broken JSON needs the same remedy as JSON of another kind.
  }
  throw new InvalidArgumentError(`Expected a JSON object, such as '{"channels": 128}'.`);
}

/** Adds `FROM=TO` to the pairs of the flag's earlier uses. */
export function namePairs(text: string, earlier: Record<string, string> = {}): Record<string, string> {
  const [, from, to] = /^(.+?)=(.+)$/s.exec(text) ?? [];
  if (!from) throw new InvalidArgumentError('Expected two names with = between them.');
  if (Object.hasOwn(earlier, from)) throw new InvalidArgumentError(`'${from}' is already renamed.`);
  return { ...earlier, [from]: to };
}
