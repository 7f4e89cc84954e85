// The rows of the table of results, in Markdown.

export const tableHead = '| check | result | note |\n|---|---|---|';

export const formatRow = (name, result, note = '') =>
  `| ${name} | ${result} | ${note
    .replace(/[\s|]+/g, ' ')
    .trim()
    .slice(0, 400)} |`;

/** A result in capitals is a failure. */
export const isFailure = (row) => /^\|[^|]*\| [A-Z ]+ \|/.test(row);

/** The line of a failed process's output that most likely says why. */
export function findError(output) {
  const errors = output.match(/^[\w.:]*(Error|Exception)\b.*$/gm) ?? output.match(/^.*error.*$/gim);
  return errors?.at(-1) ?? output.trim().split('\n').at(-1);
}
