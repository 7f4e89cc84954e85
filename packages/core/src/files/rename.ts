import { rename } from 'node:fs/promises';
import { setTimeout } from 'node:timers/promises';

/** What Windows answers while another program, such as a virus scanner or a server, has either file open. */
const inUse = ['EPERM', 'EACCES', 'EBUSY'];
const longestPauseMs = 4000;

/**
 * Renames a file over another. On Windows it waits some seconds for readers to close them. graceful-fs does not serve:
 * it tries again only while the target is missing.
 */
export async function renameOver(from: string, to: string): Promise<void> {
  for (let pauseMs = 10; ; pauseMs *= 2) {
    try {
      return await rename(from, to);
    } catch (error) {
      const mayPass = process.platform === 'win32' && inUse.includes(Object(error).code);
      if (!mayPass || pauseMs > longestPauseMs) throw error;
      await setTimeout(pauseMs);
    }
  }
}
