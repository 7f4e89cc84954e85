// The benchmark's results as Markdown.
const formatFigure = (value, figure) =>
  `${value.toLocaleString('en', { maximumSignificantDigits: value < 1000 ? 3 : undefined, maximumFractionDigits: 0 })} ${figure === 'mebibytes' ? 'MiB' : 'ms'}`;

function formatTarget(ratio, { target, targetWithoutBfloat16 = target }, hasBfloat16) {
  const aim = hasBfloat16 ? target : targetWithoutBfloat16;
  return aim ? `${aim}×${ratio < aim ? ', **missed**' : ''}` : '';
}

const formatRow = (cells) => `| ${cells.join(' | ')} |`;

export const header = [
  formatRow(['work', 'det', 'peer', 'ratio', 'target', 'check', 'other peers']),
  '|---|--:|--:|--:|---|---|---|',
].join('\n');

/** One of a row's `lines`, from its sides' results. The first side is the reference of the check. */
export function compare(row, results, line) {
  const { label, figure = 'milliseconds', det = 'det', peers, first, mean, check = row.check } = line;
  const [{ hasBfloat16 }] = results;
  const ours = results.find(({ name }) => name === det);
  const ran = peers
    ? peers.flatMap((peer) => results.filter(({ name }) => name === peer))
    : results.filter(({ name }) => !name.startsWith('det'));
  const [peer, ...others] = first ? ran.slice(0, 1) : ran.toSorted((a, b) => a[figure] - b[figure]);
  const ratio = peer[figure] / ours[figure];
  const { passed, text } = check(ours.outputs, results[0].outputs);
  const describe = (side) => `${side.name} ${formatFigure(side[figure], figure)}`;
  const isRepeat = label && det === 'det';
  const markdown = formatRow([
    label ? `… ${label}` : row.name,
    formatFigure(ours[figure], figure),
    describe(peer),
    `${ratio.toFixed(ratio < 10 ? 2 : 0)}×`,
    formatTarget(ratio, line, hasBfloat16),
    isRepeat ? '' : `${passed ? '' : '**FAILED:** '}${text}`,
    others.map(describe).join(', '),
  ]);
  return { markdown, ratio, passed, mean, hasBfloat16 };
}

export function formatMean(name, lines, targets) {
  const ratios = lines.map(({ ratio }) => ratio);
  const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
  const label = `**${name}, geometric mean of ${ratios.length}**`;
  return formatRow([
    label,
    '',
    '',
    `**${mean.toFixed(2)}×**`,
    formatTarget(mean, targets, lines[0].hasBfloat16),
    '',
    '',
  ]);
}
