// Runs the tests of a page in each browser on PATH. Firefox is the stock one, which is driven by WebDriver BiDi.
// playwright-core is held at 1.64: later ones open each page with a command that Firefox ESR 153 does not have.
import { mkdtemp, readdir, readFile, rm } from 'node:fs/promises';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { type Browser, chromium, firefox, type LaunchOptions, type Page } from 'playwright-core';
import { afterAll, beforeAll, beforeEach, describe, onTestFinished, vi } from 'vitest';
import { chromiumPrograms, findProgram } from './programs.mjs';

type ColorScheme = 'light' | 'dark';

export interface VisitOptions {
  /** Of the window, in CSS pixels. */
  width?: number;
  /** Firefox starts again for a second scheme, which takes seconds. */
  colorScheme?: ColorScheme;
  /** Runs before the page is loaded. */
  prepare?: (page: Page) => Promise<unknown>;
}

export interface SavedFile {
  name: string;
  bytes: Buffer;
}

export interface Visit {
  page: Page;
  /** The addresses that the page has asked for. Those of `data:`, `blob:` and `file:` are left out. */
  requests: string[];
  /** What the page has logged or thrown. */
  complaints: string[];
  /** Clicks an element, and gives the file that the browser then saves. */
  download(selector: string): Promise<SavedFile>;
}

interface Driver {
  programs: string[];
  /** Either browser has a camera that shows a pattern. Firefox always allows it, and Chromium once it is granted. */
  launch(options: LaunchOptions, colorScheme: ColorScheme): Promise<Browser>;
  isSchemeSetAtLaunch: boolean;
  nextDownload(page: Page, folder: string): Promise<SavedFile>;
}

const timeout = 60_000;

const drivers = {
  Chromium: {
    programs: chromiumPrograms,
    launch: (options) =>
      chromium.launch({
        ...options,
        args: ['--disable-gpu', '--disable-quic', '--use-fake-device-for-media-stream'],
      }),
    isSchemeSetAtLaunch: false,
    async nextDownload(page) {
      const download = await page.waitForEvent('download');
      return { name: download.suggestedFilename(), bytes: await readFile(await download.path()) };
    },
  },
  Firefox: {
    programs: ['firefox-esr', 'firefox'],
    launch: (options, colorScheme) =>
      firefox.launch({
        ...options,
        channel: 'moz-firefox',
        firefoxUserPrefs: {
          'layout.css.prefers-color-scheme.content-override': colorScheme === 'dark' ? 0 : 1,
          'media.navigator.permission.disabled': true,
          'media.navigator.streams.fake': true,
          // A scroll bar then takes none of the window's width, as in headless Chromium.
          'ui.useOverlayScrollbars': 1,
          // Each page would start a spare process.
          'dom.ipc.processPrelaunch.enabled': false,
        },
      }),
    isSchemeSetAtLaunch: true,
    // Playwright misses the event of a download that is no navigation.
    nextDownload: (_, folder) =>
      vi.waitFor(
        async () => {
          const [name, ...partial] = await readdir(folder);
          const bytes = await readFile(join(folder, name));
          if (partial.length > 0 || name.endsWith('.part') || bytes.length === 0)
            throw new Error(`${name} is not complete.`);
          await rm(join(folder, name));
          return { name, bytes };
        },
        { timeout },
      ),
  },
} satisfies Record<string, Driver>;

export type BrowserName = keyof typeof drivers;

/**
 * Defines tests once for each browser, or for each of `names`. They are skipped, with the reason, where that browser is missing.
 *
 * @example
 * inEachBrowser((visit) => {
 *   test('the page has a title', async () => {
 *     const { page } = await visit(url, { width: 390 });
 *     expect(await page.title()).toBe('det');
 *   });
 * });
 */
export function inEachBrowser(
  defineTests: (visit: (url: string, options?: VisitOptions) => Promise<Visit>, name: BrowserName) => void,
  names = Object.keys(drivers) as BrowserName[],
): void {
  describe.each(names)('in %s', (name) => {
    const driver: Driver = drivers[name];
    const executablePath = findProgram(driver.programs);
    const missing = `There is no ${name} on PATH.`;
    const launched: Partial<Record<ColorScheme, Promise<Browser>>> = {};
    let downloadsPath: string;

    beforeAll(async () => {
      // Only the verbose reporter prints the reason for a skip.
      if (!executablePath) console.warn(`${missing} The page's tests in it are skipped.`);
      downloadsPath = await mkdtemp(join(tmpdir(), 'det-downloads-'));
    });
    beforeEach(({ skip }) => skip(!executablePath, missing));
    afterAll(async () => {
      for (const browser of Object.values(launched)) await (await browser).close();
      await rm(downloadsPath, { recursive: true, force: true });
    });

    defineTests(async (url, { width = 1280, colorScheme = 'light', prepare } = {}) => {
      const launchScheme = driver.isSchemeSetAtLaunch ? colorScheme : 'light';
      launched[launchScheme] ??= driver.launch({ executablePath, downloadsPath }, launchScheme);
      const browser = await launched[launchScheme];
      const page = await browser.newPage({ viewport: { width, height: 800 }, colorScheme });
      onTestFinished(() => page.close());
      page.setDefaultTimeout(timeout);
      const requests: string[] = [];
      const complaints: string[] = [];
      page.on(
        'request',
        (request) => /^(data|blob|file):/.test(request.url()) || requests.push(request.url()),
      );
      page.on('console', (message) => complaints.push(message.text()));
      page.on('pageerror', (error) => complaints.push(error.message));
      await prepare?.(page);
      await page.goto(url);
      const download = async (selector: string): Promise<SavedFile> => {
        const [file] = await Promise.all([driver.nextDownload(page, downloadsPath), page.click(selector)]);
        return file;
      };
      return { page, requests, complaints, download };
    }, name);
  });
}
