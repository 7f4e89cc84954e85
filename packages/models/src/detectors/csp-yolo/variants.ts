import type { Variant } from '../variant.ts';
import { type CspYoloOptions, cspYolo } from './csp-yolo.ts';
import { type Scale, scales, type Version, versions } from './plan.ts';

type Pattern = `yolo${Version}${Scale | '-*'}${'' | '-seg'}`;

/** With a scale, as in 'yolo26n', the family's own backbone. With another backbone, the neck and head of `scale`. */
export const cspYoloName = (version: Version, scale: Scale | '-*', masks: boolean): Pattern =>
  `yolo${version}${scale}${masks ? '-seg' : ''}`;

export const cspYoloVariants = Object.fromEntries(
  versions.flatMap((version) =>
    [false, true].flatMap((masks) =>
      [...scales, '-*' as const].map((scale): [Pattern, Variant<CspYoloOptions>] => [
        cspYoloName(version, scale, masks),
        {
          family: `yolo${version}`,
          architecture: cspYolo,
          config: { version, masks, ...(scale !== '-*' && { scale }) },
          listed: ['resnet18'],
        },
      ]),
    ),
  ),
) as Record<Pattern, Variant<CspYoloOptions>>;
