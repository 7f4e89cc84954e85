import { Option } from 'commander';

/** The same on every command that writes a report. */
export const reportPhotosOption = (): Option =>
  new Option('--no-report-photos', 'leave your photos out of report.html');
