// The list of thumbnails. They are radio buttons, so the arrow keys move through them.
import { byId, element, formatCount, setText } from './dom.ts';
import { isCurrent, type Photo, type Settings } from './photo.ts';

interface Entry {
  label: HTMLLabelElement;
  radio: HTMLInputElement;
  thumbnail: HTMLImageElement;
  state: HTMLElement;
}

const entries = new Map<Photo, Entry>();

function addEntry(photo: Photo, onSelect: (photo: Photo) => void): Entry {
  const radio = Object.assign(element('input'), { type: 'radio', name: 'photo' });
  const thumbnail = Object.assign(element('img'), { alt: '', loading: 'lazy', draggable: false });
  const name = element('p', element('bdi', photo.file.name));
  const state = element('small');
  const label = element('label', radio, element('span', thumbnail), name, state);
  label.title = photo.file.name;
  radio.addEventListener('change', () => onSelect(photo));
  byId('photos').append(label);
  const entry = { label, radio, thumbnail, state };
  entries.set(photo, entry);
  return entry;
}

function describeState({ outcome }: Photo): string {
  if (!outcome) return 'Waiting';
  return outcome.result ? formatCount(outcome.result.detections.length, 'object') : 'Failed';
}

function describeProgress(photos: readonly Photo[], settings: Settings): string {
  const done = photos.filter((photo) => isCurrent(photo, settings));
  const failed = done.filter(({ outcome }) => outcome?.error).length;
  const total = formatCount(photos.length, 'photo');
  return (
    (done.length < photos.length ? `${done.length} of ${total}` : total) +
    (failed ? `, ${failed} failed` : '')
  );
}

export function listPhotos(
  photos: readonly Photo[],
  shown: Photo | undefined,
  settings: Settings,
  onSelect: (photo: Photo) => void,
): void {
  byId('album').hidden = photos.length < 2;
  setText(byId('progress'), describeProgress(photos, settings));
  const kept = new Set(photos);
  for (const [photo, { label, thumbnail }] of entries) {
    if (kept.has(photo)) continue;
    URL.revokeObjectURL(thumbnail.src);
    label.remove();
    entries.delete(photo);
  }
  for (const photo of photos) {
    const { label, radio, thumbnail, state } = entries.get(photo) ?? addEntry(photo, onSelect);
    if (photo.preview && !thumbnail.src) thumbnail.src = URL.createObjectURL(photo.preview);
    setText(state, describeState(photo));
    label.classList.toggle('due', !isCurrent(photo, settings));
    label.classList.toggle('failed', Boolean(photo.outcome?.error));
    if (photo === shown && !radio.checked) {
      // `scrollIntoView` would move the page too.
      byId('photos').scrollTo(
        label.offsetLeft - label.offsetWidth / 2,
        label.offsetTop - label.offsetHeight / 2,
      );
    }
    radio.checked = photo === shown;
  }
}
