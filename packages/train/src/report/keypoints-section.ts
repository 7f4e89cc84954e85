import type { Analysis } from './analyse.ts';
import { pictures } from './images-section.ts';
import { type Content, html, percent, scrolling, section, shorten, whole } from './markup.ts';

export async function keypointsSection(
  { keypoints, classes }: Analysis,
  hasPhotos: boolean,
): Promise<Content> {
  if (!keypoints) return undefined;
  const rows = keypoints.points.map(
    ({ name, labelled, median, ninthDecile, confused }) =>
      html`<tr><th><bdi>${shorten(name)}</bdi><td>${whole(labelled)}<td>${median.toFixed(1)} px<td>${ninthDecile.toFixed(1)} px
        <td>${percent(confused / labelled)}`,
  );
  const table = html`<table class="classes points"><thead><tr><th>Keypoint<th>Labelled<th>Median error<th>90% within
    <th>Nearer another<tbody>${rows}</table>`;
  return section(
    'Keypoints',
    html`How far each point lies from its label, in the objects that were found. A point that is often nearer to another
      point's label may be swapped with it, by the model or in the labels. The images have the largest errors: a dot is
      the model's point, and its line leads to a ring at the label.`,
    [scrolling('Keypoints', table), await pictures(keypoints.worst, 'points-', classes, hasPhotos)],
  );
}
