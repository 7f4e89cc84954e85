import { listModels } from '@det/models';
import { print, printTable } from '../terminal.ts';

export function run({ json }: { json?: boolean }): Promise<void> {
  const models = listModels();
  if (json) return print(JSON.stringify(models));
  const rows = models.map(({ name, family, pretrained }) => [
    name,
    family,
    pretrained ? 'ready to detect' : 'needs training or --weights',
  ]);
  return printTable([['name', 'family', 'state'], ...rows], 3);
}
