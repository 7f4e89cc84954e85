// The few Markdown forms that the reference uses.

/** Joins the blocks that are not empty. */
export const blocks = (...parts) => parts.flat(Infinity).filter(Boolean).join('\n\n');

export const oneLine = (text) => text.replace(/\s+/g, ' ').trim();

export const code = (text) => (text.includes('`') ? `\`\` ${oneLine(text)} \`\`` : `\`${oneLine(text)}\``);

export const codeList = (texts) => texts.map(code).join(', ');

/** The manual's tests compile `ts` blocks, which a bare signature would fail. GitHub colours both alike. */
export const fence = (text, language = 'typescript') => `\`\`\`${language}\n${text}\n\`\`\``;

/** Escapes what GitHub would take for HTML, outside code. */
export const prose = (text) => text.replace(/(`+)[\s\S]*?\1|</g, (found) => (found === '<' ? '&lt;' : found));

/** Leaves out the columns that no row fills. */
export function table(headings, rows) {
  if (rows.length === 0) return '';
  const line = (cells) => {
    const kept = headings.flatMap((_, column) =>
      rows.some((row) => row[column]) ? [cells[column] || ''] : [],
    );
    return `| ${kept.map((cell) => oneLine(cell).replaceAll('|', '\\|')).join(' | ')} |`;
  };
  return [headings, headings.map(() => '---'), ...rows].map(line).join('\n');
}
