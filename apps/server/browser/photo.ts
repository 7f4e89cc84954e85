/** What the server gets, and what the page shows. */
export interface Photo {
  upload: Blob;
  /** The same picture, if the browser made the upload of it. Otherwise the server sends the picture that it saw. */
  picture?: ImageBitmap;
}

export async function encodeFrame(picture: ImageBitmap): Promise<Photo> {
  const canvas = new OffscreenCanvas(picture.width, picture.height);
  canvas.getContext('2d')?.drawImage(picture, 0, 0);
  return { picture, upload: await canvas.convertToBlob({ type: 'image/jpeg', quality: 0.92 }) };
}

/** A JPEG as the browser shows it, for the wait. It may show other formats black, turned or not at all. */
export async function glimpse(file: File): Promise<ImageBitmap | undefined> {
  const start = await file
    .slice(0, 2)
    .arrayBuffer()
    .catch(() => {
      throw new Error('It cannot be opened. Choose one photo, not a folder.');
    });
  if (new Uint8Array(start).join() !== '255,216') return undefined;
  return createImageBitmap(file, { colorSpaceConversion: 'none' }).catch(() => undefined);
}

/** The picture in a `data:` URL. */
export async function openPreview(url = ''): Promise<ImageBitmap> {
  const image = Object.assign(new Image(), { src: url });
  await image.decode();
  return createImageBitmap(image);
}
