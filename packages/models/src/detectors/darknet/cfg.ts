import { DetError } from '@det/core';
import { splitLines } from '@det/core/internal';

const decimal = /^[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?$/i;

/** One `[section]` of a cfg file. It notes which options are read, so that none is passed over in silence. */
export class Section {
  readonly #options = new Map<string, { value: string; line: number }>();
  readonly #known = new Set<string>();

  constructor(
    readonly name: string,
    readonly file: string,
    readonly line: number,
  ) {}

  /** Darknet takes the first of two options of one name. */
  add(key: string, value: string, line: number): void {
    if (!this.#options.has(key)) this.#options.set(key, { value, line });
  }

  /** An error at the line of an option, or else at the section's. */
  error(message: string, key = ''): Error {
    return new DetError(
      'bad-file',
      `${this.file}:${this.#options.get(key)?.line ?? this.line}: [${this.name}] ${message}`,
    );
  }

  text(key: string): string | undefined {
    this.#known.add(key);
    return this.#options.get(key)?.value;
  }

  /** Without a `fallback`, the option must be there. */
  numbers(key: string, fallback?: number[]): number[] {
    const value = this.text(key);
    if (value === undefined && fallback) return fallback;
    if (value === undefined) throw this.error(`needs the option ${key}.`);
    const parts = value.replace(/,$/, '').split(/\s*,\s*/);
    if (!parts.every((part) => decimal.test(part))) throw this.#expected(key, 'numbers');
    return parts.map(Number);
  }

  number(key: string, fallback?: number, { least = 0, most = Infinity } = {}): number {
    const [value, ...rest] = this.numbers(key, fallback === undefined ? undefined : [fallback]);
    if (rest.length === 0 && value >= least && value <= most) return value;
    throw this.#expected(
      key,
      `one number ${most === Infinity ? `of at least ${least}` : `from ${least} to ${most}`}`,
    );
  }

  integer(key: string, fallback?: number, { least = 1, most = Infinity } = {}): number {
    const value = this.number(key, fallback, { least, most });
    if (Number.isInteger(value)) return value;
    throw this.#expected(key, 'a whole number');
  }

  flag(key: string): boolean {
    return this.integer(key, 0, { least: 0 }) !== 0;
  }

  choice<Value>(key: string, choices: Record<string, Value>, fallback: string): Value {
    const name = this.text(key) ?? fallback;
    if (Object.hasOwn(choices, name)) return choices[name];
    throw this.#expected(key, `one of ${Object.keys(choices).join(', ')}`);
  }

  /** Options of which det has only one value. That is also Darknet's default, unless `defaults` says otherwise. */
  require(values: Record<string, number>, defaults: Record<string, number> = {}): void {
    for (const [key, supported] of Object.entries(values)) {
      const value = this.number(key, defaults[key] ?? supported, { least: -Infinity });
      if (value !== supported)
        throw this.error(`is supported only with ${key}=${supported}, not ${value}.`, key);
    }
  }

  /** Call it last. It throws for any option that was not read, other than the `harmless` ones. */
  finish(harmless: readonly string[]): void {
    const unknown = [...this.#options.keys()].find((key) => !this.#known.has(key) && !harmless.includes(key));
    if (unknown === undefined) return;
    throw this.error(
      `has the option ${unknown}, which det does not support. If it only affects training, remove it.`,
      unknown,
    );
  }

  #expected(key: string, expectation: string): Error {
    return this.error(`needs ${expectation} for ${key}, but has '${this.text(key)}'.`, key);
  }
}

const aliases = new Map([
  ['network', 'net'],
  ['conv', 'convolutional'],
  ['max', 'maxpool'],
  ['conn', 'connected'],
]);

/** The sections of a Darknet cfg, of which the first is `[net]`. `file` is for messages. */
export function parseCfg(cfg: string, file: string): Section[] {
  const sections: Section[] = [];
  for (const { text, line } of splitLines(cfg)) {
    const content = text.replace(/\s*[#;].*/, '');
    if (content === '') continue;
    const [, name] = /^\[\s*(.*?)\s*\]$/.exec(content) ?? [];
    const [, key, value] = /^([^=]+?)\s*=\s*(.*)$/.exec(content) ?? [];
    if (name !== undefined) sections.push(new Section(aliases.get(name) ?? name, file, line));
    else if (key && sections.length > 0) sections[sections.length - 1].add(key, value, line);
    else
      throw new DetError(
        'bad-file',
        `${file}:${line}: expected a [section], or an option=value under one, but found '${content.slice(0, 60)}'.`,
      );
  }
  if (sections[0]?.name !== 'net')
    throw new DetError('bad-file', `${file} is not a Darknet cfg: it does not begin with [net].`);
  return sections;
}
