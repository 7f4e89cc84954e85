import { escapeXml } from '@det/core/internal';
import { mention } from '@det/core/wording';

/** Text that is already HTML. Any other text is escaped on its way into the page. */
export class Markup {
  constructor(readonly text: string) {}
}

export type Content = Markup | string | number | false | undefined | readonly Content[];

function render(content: Content): string {
  if (content instanceof Markup) return content.text;
  if (Array.isArray(content)) return content.map(render).join('');
  if (content === false || content === undefined) return '';
  return escapeXml(String(content)).replaceAll('"', '&#34;');
}

/** A template whose values are escaped, in elements and in double-quoted attributes. */
export const html = (parts: TemplateStringsArray, ...values: Content[]): Markup =>
  new Markup(parts.map((part, at) => part.replace(/\n\s+/g, '\n') + render(values[at])).join(''));

/** A user's name for something, within `most` characters and without those that would reorder the text around it. */
export function shorten(name: string, most = 80): string {
  const characters = [...name.replace(/[\p{Cc}\p{Bidi_Control}]/gu, '\ufffd')];
  if (characters.length <= most) return characters.join('');
  // Long names tend to differ at one of their ends.
  const half = (most - 1) >> 1;
  return [...characters.slice(0, half), '…', ...characters.slice(-half)].join('');
}

const grouped = new Intl.NumberFormat('en');
export const whole = (count: number): string => grouped.format(count);
export const counted = (count: number, one: string, many = `${one}s`): string =>
  `${whole(count)} ${count === 1 ? one : many}`;
export const percent = (fraction: number | null): string =>
  fraction === null ? '–' : `${Math.round(100 * fraction)}%`;
export const decimal = (figure: number | null): string => figure?.toFixed(3) ?? '–';

export const duration = (seconds: number): string =>
  seconds < 120 ? counted(Math.round(seconds), 'second') : counted(Math.round(seconds / 60), 'minute');
export const tenths = (count: number): number => Number(count.toFixed(1));

/** A message, with what it has in backticks set as code. */
export const withCode = (message: string): Content =>
  message.split(/`([\w: -]+)`/).map((part, at) => (at % 2 === 1 ? html`<code>${part}</code>` : part));

/** An option as the interface in use spells it. */
export const optionName = (option: Parameters<typeof mention>[0]): Content => withCode(mention(option));

export const section = (title: string, meaning: Content, body?: Content): Markup =>
  html`<section><h2>${title}</h2><p class="meaning">${meaning}</p>${body}</section>`;

/** A table that scrolls by itself where the page is too narrow for it. */
export const scrolling = (label: string, table: Markup): Markup =>
  html`<div class="scroll" role="region" aria-label="${label}" tabindex="0">${table}</div>`;
