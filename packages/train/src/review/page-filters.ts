import { groupBy } from '@det/core/internal';
import { html, type Markup, shorten, whole } from '../report/markup.ts';

/** Hides the cards that a filter rules out. A card lists its values for each filter in a `data-` attribute. */
export const filterScript = `
const form = document.querySelector('.filters');
const cards = [...document.querySelectorAll('.mistakes li')];
const fold = (text) => text.normalize('NFC').toLowerCase();
function filter() {
  const chosen = [...form.querySelectorAll('select')].filter(({ value }) => value);
  const name = fold(form.elements.file.value.trim());
  for (const card of cards) {
    const fits = chosen.every((select) => card.dataset[select.name].split(' ').includes(select.value));
    card.hidden = !fits || !fold(card.dataset.file).includes(name);
  }
  const count = cards.filter((card) => !card.hidden).length;
  document.querySelector('output').textContent =
    count ? count.toLocaleString('en') + ' shown' : 'Nothing on this page fits these filters.';
}
form.addEventListener('input', filter);
form.addEventListener('submit', (event) => event.preventDefault());
addEventListener('pageshow', filter);
`;

/** A choice among the `values` that the cards have, the most frequent first. */
export function choice(
  name: string,
  title: string,
  values: readonly string[],
  describe: (value: string) => string,
): Markup {
  const options = [...groupBy(values, (value) => value)]
    .sort(([, a], [, b]) => b.length - a.length)
    .map(
      ([value, { length }]) =>
        html`<option value="${value}">${shorten(describe(value), 40)} (${whole(length)})</option>`,
    );
  return html`<label>${title}<select name="${name}"><option value="">All</option>${options}</select></label>`;
}
