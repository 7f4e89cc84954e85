const controlCharacters = /[\p{Cc}\u2028-\u202e\u2066-\u2069]/gu;

/** Text that a terminal shows rather than obeys. The escapes are JSON's, so JSON keeps its meaning. */
export const printable = (text: string): string =>
  text.replace(controlCharacters, (found) => `\\u${found.charCodeAt(0).toString(16).padStart(4, '0')}`);

export const printableLines = (text: string): string => text.split('\n').map(printable).join('\n');

let isSilent = false;

/** Drops all later results and progress. Failures still show. */
export function silence(): void {
  isSilent = true;
}

const stdoutLoss = new AbortController();

/** Aborts once stdout takes no more, with 'SIGPIPE' as its reason. */
export const stdoutLost: AbortSignal = stdoutLoss.signal;

/**
 * Lets a command finish its files, and give its true exit code, when stdout or stderr closes. A reader such as `head`
 * may leave once it has what it wants. Any other loss of results, such as a full disk, is a failure.
 */
export function outliveReaders(): void {
  process.stderr.on('error', () => {});
  process.stdout.on('error', (cause: NodeJS.ErrnoException) => {
    if (!stdoutLost.aborted && cause.code !== 'EPIPE')
      reportFailure(new Error(`Cannot write the results to stdout: ${cause.message}.`, { cause }));
    stdoutLoss.abort('SIGPIPE');
  });
}

/** Writes a line of results to stdout. It resolves once the line is taken, so a slow reader sets the pace. */
export const print = (line = ''): Promise<void> =>
  new Promise((resolve) =>
    isSilent || stdoutLost.aborted
      ? resolve()
      : process.stdout.write(`${printable(line)}\n`, () => resolve()),
  );

/** Writes a line of progress to stderr. */
export function note(line: string): void {
  if (!isSilent) process.stderr.write(`${printable(line)}\n`);
}

export const warn = (message: string): void => note(`warning: ${message}`);

/** An error's message, or with `DET_DEBUG` its stack trace. */
export function describeFailure(error: unknown): string {
  const { message, stack } = error instanceof Error ? error : new Error(String(error));
  return (process.env.DET_DEBUG && stack) || message;
}

/** Writes an error to stderr, and makes the exit code 1. */
export function reportFailure(error: unknown): void {
  process.stderr.write(`error: ${printableLines(describeFailure(error))}\n`);
  process.exitCode = 1;
}

/** Prints rows in columns. The first `textColumns` are aligned left, and the others right. */
export async function printTable(rows: readonly (readonly string[])[], textColumns = 1): Promise<void> {
  const cells = rows.map((row) => row.map(printable));
  const widths = cells[0].map((_, column) => Math.max(...cells.map((row) => row[column].length)));
  const pad = (cell: string, column: number): string =>
    column < textColumns ? cell.padEnd(widths[column]) : cell.padStart(widths[column]);
  for (const row of cells) await print(row.map(pad).join('  ').trimEnd());
}
