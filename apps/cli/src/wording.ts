import { printable } from './terminal.ts';

export const formatFigure = (figure: number | null): string => figure?.toFixed(3) ?? '-';

export const formatEpochs = (epochs: number): string => epochs.toFixed(epochs < 1 ? 2 : 1);

export const formatCount = (count: number, one: string, many = `${one}s`): string =>
  `${count} ${count === 1 ? one : many}`;

export function formatDuration(seconds: number): string {
  const whole = Math.round(seconds);
  if (whole < 60) return `${whole} s`;
  if (whole < 3600) return `${Math.floor(whole / 60)} min ${whole % 60} s`;
  return `${Math.floor(whole / 3600)} h ${Math.floor(whole / 60) % 60} min`;
}

/** Double quotes serve in cmd, PowerShell and Git Bash alike, unless one of them would expand what is inside. */
function windowsWord(word: string): string {
  if (/^\w[\w:./-]*$/.test(word)) return word;
  if (!/["“”„$`%!]|\\$/.test(word)) return `"${word}"`;
  // For PowerShell, to which curly quotes are quotes too.
  return `'${word.replace(/['‘’‚‛]/g, '$&$&')}'`;
}

/** One word for the system's shell. On POSIX, control characters take the `$'…'` form, which can be shown. */
export function shellWord(word: string): string {
  if (process.platform === 'win32') return windowsWord(word);
  if (/^[\w@%+:,./-]+$/.test(word)) return word;
  if (printable(word) === word) return `'${word.replaceAll("'", "'\\''")}'`;
  const escapeByte = (byte: number): string => `\\${byte.toString(8).padStart(3, '0')}`;
  const spell = (character: string): string => [...Buffer.from(character)].map(escapeByte).join('');
  return `$'${word.replace(/[^\w./ -]/gu, spell)}'`;
}

/** A `det` command to paste into a shell, started as this one was. Undefined flags are left out, and lists repeat theirs. */
export function formatCommand(
  command: string,
  flags: Record<string, string | string[] | number | true | undefined>,
): string {
  const launcher = process.env.npm_lifecycle_event === 'det' ? 'npx --yes pnpm@10 det' : 'det';
  const words = Object.entries(flags).flatMap(([name, value]) => {
    if (value === undefined) return [];
    return value === true ? `--${name}` : [value].flat().map((one) => `--${name} ${shellWord(String(one))}`);
  });
  return [launcher, command, ...words].join(' ');
}
