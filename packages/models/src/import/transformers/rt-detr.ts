import { layerNames, resNetName, type StoredShapes, type TransformersLayout } from './layout.ts';

const inBackbone = 'model.backbone.model.';
const embedding = 'model.denoising_class_embed.weight';
const levels = 3;
/** These have a value for each point of each level: once, and once for each head. */
const pointScales = 'model.decoder.layers.0.encoder_attn.n_points_scale';
export const pointWeights = 'model.decoder.layers.0.encoder_attn.attention_weights.bias';

/** The options that RT-DETRv2's and D-FINE's files tell alike. */
export const realTimeConfig = (file: StoredShapes) => ({
  encoderChannels: file.rows('model.encoder_input_proj.0.0.weight'),
  encoderHidden: file.rows('model.encoder.encoder.0.layers.0.fc1.bias'),
  channels: file.rows('model.enc_output.0.bias'),
  hidden: file.rows('model.decoder.layers.0.fc1.bias'),
  decoderLayers: file.count('model.decoder.layers'),
  denoising: file.has(embedding) ? undefined : 0,
});

export const rtDetrLayout: TransformersLayout = {
  modelTypes: ['rt_detr_v2', 'rt_detr'],
  aliases: [
    [/^model\.encoder\.aifi\./, 'model.encoder.encoder.'],
    [/^(class|bbox)_embed/, 'model.decoder.$1_embed'],
  ],
  backboneName: (_, name) => inBackbone + resNetName(name, true),
  names: [
    [/^/, 'model.'],
    [/^model\.projections/, 'model.decoder_input_proj'],
    [/encoder\.projections/, 'encoder_input_proj'],
    [/(input_proj\.\d)\.weight/, '$1.0.weight'],
    [/(input_proj\.\d)\.norm/, '$1.1'],
    [/^(model\.encoder\.(?!transformer).*)(?<!\.norm)\.weight$/, '$1.conv.weight'],
    [/\.transformer\./, '.encoder.0.layers.0.'],
    [/\.laterals\./, '.lateral_convs.'],
    [/\.downsamplers\./, '.downsample_convs.'],
    [/\.topDown\./, '.fpn_blocks.'],
    [/\.bottomUp\./, '.pan_blocks.'],
    [/\.blocks\./, '.bottlenecks.'],
    [/\.(main|wide)\./, '.conv1.'],
    [/\.(bypass|pointwise)\./, '.conv2.'],
    [/(_blocks\.\d)\.output/, '$1.conv3'],
    [/selection\.projection/, 'enc_output.0'],
    [/selection\.norm/, 'enc_output.1'],
    [/selection\.head\.classifier/, 'enc_score_head'],
    [/selection\.head\.box/, 'enc_bbox_head'],
    [/\.positions\./, '.query_pos_head.'],
    [/heads\.(\d+)\.classifier/, 'class_embed.$1'],
    [/heads\.(\d+)\.box/, 'bbox_embed.$1'],
    [/Attention\.offsets/, 'Attention.sampling_offsets'],
    [/Attention\.weights/, 'Attention.attention_weights'],
    [/Attention\.values/, 'Attention.value_proj'],
    [/Attention\.projection/, 'Attention.output_proj'],
    [/^model\.denoising\.embedding/, embedding],
    ...layerNames,
  ],
  classBias: 'model.enc_score_head.bias',
  classCount: (biases) => biases,
  headsOf: (file) => (file.has(pointScales) ? file.rows(pointWeights) / file.rows(pointScales) : undefined),
  configOf: (file, { heads = 8, queries }) => ({
    ...realTimeConfig(file),
    resnetD: true,
    stemChannels: file.rows(`${inBackbone}embedder.embedder.2.convolution.weight`),
    fusionChannels: file.rows('model.encoder.fpn_blocks.0.conv1.conv.weight'),
    points: file.rows(pointWeights) / (heads * levels),
    queries,
  }),
  assumed: {
    activation_function: 'silu',
    encoder_activation_function: 'gelu',
    decoder_activation_function: 'relu',
    decoder_method: 'default',
    decoder_offset_scale: 0.5,
    encode_proj_layers: [2],
    normalize_before: false,
    positional_encoding_temperature: 10000,
    batch_norm_eps: 1e-5,
    layer_norm_eps: 1e-5,
  },
  preprocessing: { size: 640, mean: [0, 0, 0], deviation: [255, 255, 255] },
};
