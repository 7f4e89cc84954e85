// `@det/core/onnx/metadata`. onnxruntime's JavaScript API cannot read a file's metadata. Browsers load this file.
import { PbfReader } from 'pbf';
import { fields } from './field-numbers.ts';

/** The metadata of an .onnx file. It throws if the bytes are no whole protobuf message. */
export function readOnnxMetadata(file: Uint8Array): Map<string, string> {
  const pbf = new PbfReader(file);
  const readEntry = (field: number, entry: [string, string]): void => {
    if (field === fields.entry.key) entry[0] = pbf.readString();
    if (field === fields.entry.value) entry[1] = pbf.readString();
  };
  const entries = pbf.readFields((field, all) => {
    if (field === fields.model.metadata) all.set(...pbf.readMessage<[string, string]>(readEntry, ['', '']));
  }, new Map<string, string>());
  if (pbf.pos > file.length) throw new Error('It is cut short.');
  return entries;
}
