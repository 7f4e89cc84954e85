import { type Analysis, totalErrors } from './analyse.ts';
import { html, type Markup, percent, scrolling, section, shorten, whole } from './markup.ts';
import { ERROR_KINDS, type ErrorKind, NO_CLASS } from './verdicts.ts';

const meanings: Record<ErrorKind, string> = {
  class: 'The box fits an object of another class. Check that the two classes are labelled consistently.',
  place: 'The class is right, but the box fits badly. A larger size or longer training helps.',
  duplicate: 'A second box on an object that is already found. A lower NMS threshold removes these.',
  background:
    'A box that fits nothing labelled. Look for objects that the labels leave out, or add images without objects.',
  missed: 'An object with no box on it, not even one of the wrong class or place. Add more like it.',
};

export function errorsSection({ errors, iou, metric }: Analysis): Markup {
  const total = totalErrors(errors);
  const rows = ERROR_KINDS.map(
    (kind) => html`<li class="${kind}"><b>${kind}</b>
      <span class="bar" style="--share:${percent(errors[kind] / (total || 1))}">${whole(errors[kind])}</span>
      <p>${meanings[kind]}</p></li>`,
  );
  return section(
    'Errors',
    `Start with the longest bar. A box is right when it has an object's class and overlaps it by ${iou} or more, ` +
      `as a share of their joint area (IoU). Crowds${metric === 'coco' ? '' : ' and difficult objects'} count neither way.`,
    html`<ul class="errors">${rows}</ul>`,
  );
}

/** The most classes that get a row of their own. */
const matrixClasses = 12;
const OTHERS = -2;

/** The classes of the largest mix-ups, and then those with the most counts, in the data set's order. */
function chooseClasses({ confusion }: Analysis): { shown: number[]; all: number } {
  const cells = confusion.map(({ trueClassId, detectedClassId }) => [trueClassId, detectedClassId]);
  const mixUps = cells.filter((ids) => ids[0] !== ids[1] && !ids.includes(NO_CLASS));
  const ranked = [...new Set([...mixUps, ...cells].flat())].filter((classId) => classId !== NO_CLASS);
  return { shown: ranked.slice(0, matrixClasses).sort((a, b) => a - b), all: ranked.length };
}

export function confusionSection(analysis: Analysis): Markup | undefined {
  const { shown, all } = chooseClasses(analysis);
  if (all === 0) return undefined;
  const sides = [...shown, ...(all > shown.length ? [OTHERS] : []), NO_CLASS];
  const placeOf = (classId: number) => sides.indexOf(sides.includes(classId) ? classId : OTHERS);
  const counts = sides.map(() => sides.map(() => 0));
  for (const { trueClassId, detectedClassId, count } of analysis.confusion) {
    counts[placeOf(trueClassId)][placeOf(detectedClassId)] += count;
  }
  const heading = (classId: number): Markup => {
    if (classId < 0) return html`<em>${classId === OTHERS ? 'other classes' : 'nothing'}</em>`;
    return html`<bdi>${shorten(analysis.classes[classId].name, 20)}</bdi>`;
  };
  const rows = counts.map((row, down) => {
    const total = row.reduce((sum, count) => sum + count);
    const cells = row.map((count, across) => {
      // Among the other classes, right and wrong share a cell.
      const tone = down !== across ? 'wrong' : sides[down] === OTHERS ? 'ignored' : 'right';
      if (count === 0) return html`<td>`;
      return html`<td class="${tone}" style="--share:${percent(0.1 + (0.5 * count) / total)}">${whole(count)}`;
    });
    return html`<tr><th scope="row">${heading(sides[down])}${cells}`;
  });
  const columns = sides.map((classId) => html`<th scope="col"><span>${heading(classId)}</span>`);
  return section(
    'Confusion',
    html`Each row is what the labels say, and each column what the model says, so the diagonal is right. The last
      column holds objects that no box fits, and the last row boxes that have no object of their own.
      Each object pairs with one box at most, so these counts differ from those of the errors.
      ${all > shown.length && `These are the ${shown.length} most confused of ${whole(all)} classes.`}`,
    scrolling(
      'Confusion matrix',
      html`<table class="matrix${sides.length > 5 && ' wide'}"><thead><tr><td>model →<br>labels ↓${columns}<tbody>${rows}</table>`,
    ),
  );
}
