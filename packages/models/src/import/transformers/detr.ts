import { layerNames, resNetName, type TransformersLayout } from './layout.ts';

const inBackbone = 'model.backbone.conv_encoder.model.';
/** The backbone is timm's or, as in the published `no_timm` revision, the library's own. */
const stems = { timm: `${inBackbone}conv1.weight`, own: `${inBackbone}embedder.embedder.convolution.weight` };

export const detrLayout: TransformersLayout = {
  modelTypes: ['detr'],
  aliases: [[/^model\.backbone\.model\./, inBackbone]],
  backboneName: (backbone, name, has) =>
    inBackbone + (has(stems.own) ? resNetName(name, false) : backbone.publishedName(name)),
  names: [
    [/^(encoder|decoder)\./, 'model.$1.layers.'],
    [/^projection/, 'model.input_projection'],
    [/^queries/, 'model.query_position_embeddings.weight'],
    [/^norm/, 'model.decoder.layernorm'],
    [/^classifier/, 'class_labels_classifier'],
    [/^boxHead/, 'bbox_predictor'],
    ...layerNames,
  ],
  classBias: 'class_labels_classifier.bias',
  classCount: (biases) => biases - 1,
  configOf: (file) => ({
    stemChannels: file.has(stems.own) ? file.rows(stems.own) : undefined,
    channels: file.rows('model.input_projection.bias'),
    hidden: file.rows('model.decoder.layers.0.fc1.bias'),
    encoderLayers: file.count('model.encoder.layers'),
    decoderLayers: file.count('model.decoder.layers'),
    queries: file.rows('model.query_position_embeddings.weight'),
  }),
  assumed: { activation_function: 'relu', dilation: false, position_embedding_type: 'sine' },
  preprocessing: { size: 1333, shorterSide: 800 },
};
