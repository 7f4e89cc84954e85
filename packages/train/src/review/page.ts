import { basename, dirname, relative, sep } from 'node:path';
import { DetError, parseOptions } from '@det/core';
import { groupBy } from '@det/core/internal';
import pMap from 'p-map';
import { z } from 'zod';
import type { Dataset, Sample } from '../data/dataset.ts';
import { reviewDefaults } from '../defaults.ts';
import { writePage } from '../report/document.ts';
import { type Content, counted, html, Markup, optionName, shorten, whole } from '../report/markup.ts';
import { cutOuts } from './cut-outs.ts';
import type { Mistake } from './mistakes.ts';
import { choice, filterScript } from './page-filters.ts';
import { reviewStyle } from './page-style.ts';

const schema = z.object({
  /** The page's title. */
  title: z.string().default('Label review'),
  /** How many of the first mistakes are shown. Each takes about 15 kB. */
  cutOuts: z.int().min(1).max(reviewDefaults.mostCutOuts).default(reviewDefaults.cutOuts),
});

export type ReviewPageOptions = z.input<typeof schema>;

const PHOTOS_AT_ONCE = 3;

const TITLES: Record<Mistake['kind'], string> = {
  missing: 'Missing box',
  class: 'Wrong class',
  loose: 'Loose box',
  spurious: 'Box on nothing',
  duplicate: 'Second box',
};

interface Card extends Mistake {
  rank: number;
  sample: Sample;
  split: string;
  /** The indices of the label's and the suggestion's classes. */
  classIds: string[];
}

function toCards(mistakes: readonly Mistake[], { splits, classes }: Dataset): Card[] {
  const places = new Map(
    Object.entries(splits).flatMap(([split, samples]) =>
      samples.map((sample) => [sample.file, { sample, split }]),
    ),
  );
  return mistakes.map((mistake, index) => {
    const place = places.get(mistake.file);
    if (!place)
      throw new DetError(
        'bad-option',
        `writeReview: the data set has no image ${mistake.file}. Give the one that was reviewed.`,
      );
    const names = new Set([mistake.label ?? [], mistake.suggestion?.label ?? []].flat());
    return {
      ...mistake,
      ...place,
      rank: index + 1,
      classIds: [...names].map((name) => String(classes.indexOf(name))),
    };
  });
}

const keyed = (key: string, content: Content): Markup => html`<i class="key ${key}"></i>${content}`;
const named = (name: string): Markup => html`<b><bdi>${shorten(name, 40)}</bdi></b>`;

function cardMarkup(card: Card, picture: Markup | undefined, page: string): Markup {
  const { rank, kind, score, label, suggestion, file, split, classIds, box, sample } = card;
  const address = relative(dirname(page), file)
    .split(sep)
    .map((name) => encodeURIComponent(Buffer.from(name).toString()));
  const name = html`<bdi>${shorten(basename(file), 44)}</bdi>`;
  return html`<li data-kind="${kind}" data-class="${classIds.join(' ')}" data-split="${split}" data-file="${basename(file)}">${picture}<div>
    <h2>${rank}. ${TITLES[kind]} <span title="Higher for a likelier mistake">${score.toFixed(2)}</span></h2>
    <p>${label === null ? 'No label' : keyed('labelled', html`Label: ${named(label)}`)}</p>
    <p>${suggestion ? keyed('suggested', html`Model: ${named(suggestion.label)} ${suggestion.score.toFixed(2)}`) : kind === 'duplicate' ? 'Another label has this box' : 'Model: nothing'}</p>
    <small>${sample.image ? name : html`<a href="${address.join('/')}" target="_blank">${name}</a>`}<br>
    ${split}, at (${Math.round(box.x1)}, ${Math.round(box.y1)})</small></div></li>`;
}

async function gallery(cards: readonly Card[], { classes }: Dataset, page: string): Promise<Markup> {
  const pictures = new Map<Card, Markup>();
  const cut = async ([sample, own]: [Sample, Card[]]): Promise<void> => {
    for (const [index, picture] of (await cutOuts(sample, own, classes)).entries())
      pictures.set(own[index], picture);
  };
  await pMap(
    groupBy(cards, ({ sample }) => sample),
    cut,
    { concurrency: PHOTOS_AT_ONCE },
  );
  return html`<style>${new Markup(reviewStyle)}</style>
    <p class="notice">This page holds cut-outs of your photos, so sharing it shares them.</p>
    <form class="filters">${[
      choice(
        'kind',
        'Kind',
        cards.map(({ kind }) => kind),
        (kind) => TITLES[kind as Mistake['kind']],
      ),
      choice(
        'class',
        'Class',
        cards.flatMap(({ classIds }) => classIds),
        (classId) => classes[Number(classId)],
      ),
      choice(
        'split',
        'Split',
        cards.map(({ split }) => split),
        String,
      ),
    ]}<label>File name<input name="file" type="search"></label></form>
    <ul class="legend"><li><output></output></li><li>${keyed('labelled', 'the label')}</li>
    <li>${keyed('suggested', "the model's box")}</li><li>${keyed('other', 'other labels')}</li></ul>
    <ol class="mistakes">${cards.map((card) => cardMarkup(card, pictures.get(card), page))}</ol>`;
}

/**
 * Writes the mistakes of `reviewLabels` as one page of cut-outs, which can be filtered and needs no network.
 *
 * @example
 * await writeReview('review.html', await reviewLabels(model, data), data);
 */
export async function writeReview(
  file: string,
  mistakes: readonly Mistake[],
  data: Dataset,
  options: ReviewPageOptions = {},
): Promise<void> {
  const { title, cutOuts: count } = parseOptions(schema, options, 'writeReview');
  const page = { command: 'data review', title };
  if (mistakes.length === 0)
    return writePage(file, { ...page, subtitle: 'The model agrees with every label.', body: '' });
  const images = counted(new Set(mistakes.map((mistake) => mistake.file)).size, 'image');
  const cards = toCards(mistakes.slice(0, count), data);
  const rest =
    mistakes.length > count &&
    html`<p class="notice">The first ${whole(count)} are shown. ${optionName('cutOuts')} shows more.</p>`;
  await writePage(file, {
    ...page,
    subtitle: `${counted(mistakes.length, 'disagreement')} in ${images}, the likeliest mistake in the labels first. The further down, the more often it is the model that is wrong.`,
    body: [rest, await gallery(cards, data, file)],
    script: filterScript,
  });
}
