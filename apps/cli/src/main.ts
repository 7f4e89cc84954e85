import { program } from './program.ts';
import { outliveReaders, reportFailure } from './terminal.ts';

outliveReaders();
process.on('uncaughtException', (error) => {
  reportFailure(error);
  process.exit();
});

await program.parseAsync().catch(reportFailure);
