import { setWording } from '@det/core/wording';
import { program } from './program.ts';
import { commandLineWording } from './remedies.ts';
import { outliveReaders, reportFailure, warn } from './terminal.ts';

setWording(commandLineWording);
outliveReaders();
// The packages' warnings, without the process id and the hint that Node would add. `--no-warnings` leaves no listener.
if (process.listenerCount('warning') > 0)
  process.removeAllListeners('warning').on('warning', ({ message }) => warn(message));
process.on('uncaughtException', (error) => {
  reportFailure(error);
  process.exit();
});

await program.parseAsync().catch(reportFailure);
