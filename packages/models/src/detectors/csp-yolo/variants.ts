import type { Variant } from '../variant.ts';
import { type CspYoloOptions, cspYolo } from './csp-yolo.ts';
import { type Scale, scales, type Version, versions } from './plan.ts';

type Pattern = `yolo${Version}${Scale | '-*'}${'' | '-seg' | '-pose'}`;
type Extras = Pick<CspYoloOptions, 'masks' | 'pose'>;

const extras: Extras[] = [{ masks: false }, { masks: true }, { masks: false, pose: true }];

/** With a scale, as in 'yolo26n', the family's own backbone. With another backbone, the neck and head of `scale`. */
export const cspYoloName = (version: Version, scale: Scale | '-*', { masks, pose }: Extras): Pattern =>
  `yolo${version}${scale}${masks ? '-seg' : pose ? '-pose' : ''}`;

export const cspYoloVariants = Object.fromEntries(
  versions.flatMap((version) =>
    extras.flatMap((extra) =>
      [...scales, '-*' as const].map((scale): [Pattern, Variant<CspYoloOptions>] => [
        cspYoloName(version, scale, extra),
        {
          family: `yolo${version}`,
          architecture: cspYolo,
          config: { version, ...extra, ...(scale !== '-*' && { scale }) },
          listed: ['resnet18'],
        },
      ]),
    ),
  ),
) as Record<Pattern, Variant<CspYoloOptions>>;
