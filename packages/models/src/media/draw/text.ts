import type { ImageSize } from '@det/core';
import { escapeXml } from '@det/core/internal';
import { LRUCache } from 'lru-cache';
import sharp from 'sharp';

// SVG cannot measure text, so captions use a fixed-pitch font. These are in ems.
const fontFamily = 'DejaVu Sans Mono, Menlo, Consolas, Liberation Mono, monospace';
const narrowAdvance = 0.61;
const wideAdvance = 1.2;
const lineEms = 1.35;
const baseline = 1.02;
export const wideCharacters =
  /[\p{sc=Han}\p{sc=Hiragana}\p{sc=Katakana}\p{sc=Hangul}\p{Emoji_Presentation}]/gu;
/** Room on the right for the letters of another font, which may be wider. */
const overhang = 1;

/** How much of each pixel the letters cover, from 0 to 255, row by row. */
export interface Lettering extends ImageSize {
  coverage: Uint8Array;
}

export function textEms(text: string): number {
  const wide = text.match(wideCharacters)?.length ?? 0;
  return wide * wideAdvance + ([...text].length - wide) * narrowAdvance;
}

/** In pixels, like `fontSize`. */
export const lineHeight = (fontSize: number): number => Math.round(lineEms * fontSize);
const lineWidth = (text: string, fontSize: number): number =>
  Math.ceil((textEms(text) + overhang) * fontSize);
export const textSvg = (text: string, fontSize: number): string =>
  `<svg xmlns="http://www.w3.org/2000/svg" width="${lineWidth(text, fontSize)}" height="${lineHeight(fontSize)}" ` +
  `xml:space="preserve" font-family="${fontFamily}" font-size="${fontSize}" font-weight="bold">` +
  `<text y="${Math.round(baseline * fontSize)}">${escapeXml(text)}</text></svg>`;

async function render(text: string, fontSize: number): Promise<Lettering> {
  const { data, info } = await sharp(Buffer.from(textSvg(text, fontSize)))
    .extractChannel('alpha')
    .raw()
    .toBuffer({ resolveWithObject: true });
  return { coverage: data, width: info.width, height: info.height };
}

// Setting text takes milliseconds, and a video shows the same few pieces of it in every frame.
const rendered = new LRUCache<string, Promise<Lettering>>({ max: 4096, maxSize: 2 ** 24 });

/** One line of text, which holds no character that XML forbids. */
export function letter(text: string, fontSize: number): Promise<Lettering> {
  const key = `${fontSize} ${text}`;
  let lettering = rendered.get(key);
  if (!lettering) {
    lettering = render(text, fontSize);
    rendered.set(key, lettering, { size: lineWidth(text, fontSize) * lineHeight(fontSize) });
  }
  return lettering;
}
