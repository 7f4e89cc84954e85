import { program } from './program.ts';
import { reportFailure } from './terminal.ts';

function stop(error: unknown): never {
  reportFailure(error);
  process.exit();
}

// A reader such as `head` may leave once it has what it wants. Losing stderr cuts the work short, as SIGPIPE would.
process.stdout.on('error', (error: NodeJS.ErrnoException) =>
  error.code === 'EPIPE' ? process.exit() : stop(error),
);
process.stderr.on('error', () => process.exit(141));
process.on('uncaughtException', stop);

await program.parseAsync().catch(reportFailure);
