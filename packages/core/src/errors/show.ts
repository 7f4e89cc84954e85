// How a message quotes what it was given. Browsers load this file, so it cannot use Node's `inspect`.

const most = { characters: 500, inString: 80, entries: 6, depth: 2 };

const cut = (text: string, length: number): string =>
  text.length > length ? `${text.slice(0, length)}…` : text;

/** A path or a message, cut to a length that can be shown. A caller may pass a file's contents for its path. */
export const abridged = (text: string): string => cut(text, most.characters);

function list<Entry>(open: string, entries: Entry[], word: (entry: Entry) => string, close: string): string {
  if (entries.length === 0) return open + close;
  const more = entries.length > most.entries ? ', …' : '';
  return `${open} ${entries.slice(0, most.entries).map(word).join(', ')}${more} ${close}`;
}

/** Any value, on one short line. */
export function show(value: unknown, depth = 0): string {
  // JSON's escapes keep control characters out of the terminal.
  if (typeof value === 'string') return `'${JSON.stringify(cut(value, most.inString)).slice(1, -1)}'`;
  if (typeof value === 'bigint') return `${value}n`;
  if (typeof value === 'function') return 'a function';
  if (typeof value !== 'object' || value === null) return String(value);
  const kind = Object.getPrototypeOf(value)?.constructor?.name ?? 'Object';
  if (ArrayBuffer.isView(value)) return `${kind}(${'length' in value ? value.length : value.byteLength})`;
  if (depth >= most.depth || !['Array', 'Object'].includes(kind)) return `[${kind}]`;
  const inner = (entry: unknown): string => show(entry, depth + 1);
  const field = (key: string): string => `${inner(key).slice(1, -1)}: ${inner(Reflect.get(value, key))}`;
  return abridged(
    Array.isArray(value) ? list('[', value, inner, ']') : list('{', Object.keys(value), field, '}'),
  );
}
