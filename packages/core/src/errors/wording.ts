// `@det/core/wording`: how a message names its remedy. It imports nothing, so that the CLI's help stays quick.

/** The remedies that are more than an option, and so read differently in each interface. */
export type Advice =
  | 'check-data'
  | 'check-device'
  | 'darknet-weights'
  | 'list-models'
  | 'names'
  | 'one-class'
  | 'only-classes'
  | 'single-pass'
  | 'start-from'
  | 'torchvision-weights'
  | 'train'
  | 'train-cascade';

type Value = string | number | boolean | Record<string, number>;

/** An interface's words for what the library's messages recommend. */
export interface Wording {
  /** An option, with the value to give it if there is one. */
  option(name: string, value?: Value): string;
  /** What goes between two options. */
  separator: string;
  advice?: Record<Advice, (subject: string) => string>;
}

function literal(value: Value): string {
  if (typeof value !== 'object') return typeof value === 'string' ? `'${value}'` : String(value);
  const entries = Object.entries(value).map(([name, number]) => `${name}: ${number}`);
  return `{ ${entries.join(', ')} }`;
}

let wording: Wording = {
  option: (name, value) => (value === undefined ? name : `${name}: ${literal(value)}`),
  separator: ', ',
};

/**
 * For an interface that owns the process, before it calls the library. A message is worded where it arises, because
 * it then travels as text: inside other messages, in warnings and problems, and between ranks.
 */
export function setWording(own: Wording): void {
  wording = own;
}

/** Options in backticks: a name, as in `mention('size')`, or names with values, as in `mention({ weights: 'none' })`. */
export function mention(options: string | Record<string, Value>): string {
  const words =
    typeof options === 'string'
      ? [wording.option(options)]
      : Object.entries(options).map(([name, value]) => wording.option(name, value));
  return `\`${words.join(wording.separator)}\``;
}

/** `text` is what a program's author reads. Another interface has its own for `kind`, which may name `subject`. */
export const advice = (kind: Advice, text: string, subject = ''): string =>
  wording.advice?.[kind](subject) ?? text;
