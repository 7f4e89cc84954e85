import { DetError } from '@det/core';
import { escapeXml, fitsXml } from '@det/core/internal';

/** Writes names for a `format` as the text of an element, or of an attribute in double quotes. */
export const xmlTextFor =
  (format: string) =>
  (name: string): string => {
    if (fitsXml(name)) return escapeXml(name).replaceAll('"', '&#34;');
    throw new DetError(
      'unsupported',
      `${format} cannot hold the name ${JSON.stringify(name)}, as XML has no control characters. Rename it, or write COCO or YOLO.`,
    );
  };
