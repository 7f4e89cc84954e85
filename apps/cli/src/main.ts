import { setWording } from '@det/core/wording';
import { program } from './program.ts';
import { commandLineWording } from './remedies.ts';
import { outliveReaders, reportFailure } from './terminal.ts';

setWording(commandLineWording);
outliveReaders();
process.on('uncaughtException', (error) => {
  reportFailure(error);
  process.exit();
});

await program.parseAsync().catch(reportFailure);
