// The two files that the checks leave. Both are whole after each row, so a killed run keeps what it finished.
import { spawnSync } from 'node:child_process';
import { appendFileSync, mkdirSync, renameSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { isFailure, tableHead } from './rows.mjs';

export class Report {
  failures = 0;

  /** It writes into `folder`, and packs the folder `logs`. */
  constructor(folder, logs) {
    this.table = join(folder, 'results.md');
    this.archive = join(folder, 'logs.tar.gz');
    this.logs = logs;
    mkdirSync(folder, { recursive: true });
    writeFileSync(this.table, '');
    this.add(tableHead);
  }

  add(line) {
    const partial = `${this.archive}.partial`;
    // The status 1 means that a log grew while it was read.
    const { status } = spawnSync('tar', ['-czf', partial, '-C', this.logs, '.']);
    if (status === 0 || status === 1) renameSync(partial, this.archive);
    appendFileSync(this.table, `${line}\n`);
    console.log(line);
    if (isFailure(line)) this.failures++;
  }
}
