import { spawnSync } from 'node:child_process';
import { chromium } from 'playwright-core';
import { afterAll, expect, inject, onTestFinished } from 'vitest';
import { needs } from '../support/needs.ts';
import { until } from '../support/script.ts';

/** Firefox resolves no name, and asks no service of its maker's. */
const OFFLINE = {
  'network.dns.disabled': true,
  'network.trr.mode': 5,
  'network.proxy.type': 0,
  'network.captive-portal-service.enabled': false,
  'network.prefetch-next': false,
  'dom.push.connection.enabled': false,
  'browser.region.update.enabled': false,
  'browser.region.network.url': '',
  'app.normandy.enabled': false,
  'toolkit.telemetry.enabled': false,
  'extensions.systemAddon.update.enabled': false,
  'services.settings.server': 'data:,#remote-settings-dummy/v1',
};

const BROWSERS = {
  Chromium: {
    programs: ['chromium', 'chromium-browser', 'google-chrome'],
    launch: (executablePath) =>
      chromium.launch({ executablePath, env: { PATH: process.env.PATH } }),
    context: { reducedMotion: 'reduce' },
  },
  // This channel drives an ordinary Firefox over WebDriver BiDi. From 1.65 on, Playwright sends
  // `emulation.setMediaFeaturesOverride`, which Firefox ESR 153 lacks, so this is an older copy.
  Firefox: {
    programs: ['firefox-esr', 'firefox'],
    launch: async (executablePath) =>
      (await import('playwright-firefox-esr')).firefox.launch({
        channel: 'moz-firefox',
        executablePath,
        firefoxUserPrefs: OFFLINE,
        env: { PATH: process.env.PATH, MOZ_DISABLE_NONLOCAL_CONNECTIONS: '1' },
      }),
  },
};

/** The URL that a started command prints. */
export function urlOf({ output }, stream = 'stdout') {
  return until(() => /http:\/\/127\.0\.0\.1:\d+\/#[\w-]+(?=\s)/.exec(output[stream])?.[0]);
}

/** Waits until what `read` gives passes the matcher that follows. */
export function eventually(read) {
  return expect.poll(read, { timeout: 30_000, interval: 25 });
}

export function useChromium(what) {
  return useBrowser(what, 'Chromium');
}

/** One browser for a file of tests: Chromium, or the one that the suite's configuration names. */
export function useBrowser(what, name = inject('browser') ?? 'Chromium') {
  const browser = BROWSERS[name];
  const executablePath = browser.programs
    .map((program) => spawnSync('which', [program], { encoding: 'utf8' }).stdout?.trim())
    .find(Boolean);

  let launching = null;
  afterAll(async () => (await launching)?.close());

  /**
   * Opens a page. The test fails if the page throws, breaks its own policy, or asks for anything
   * from another origin. Such a request is never sent.
   */
  async function open(url, { init, ...options } = {}) {
    launching ??= browser.launch(executablePath);
    const context = await (await launching).newContext({
      viewport: { width: 1440, height: 900 },
      ...browser.context,
      ...options,
    });

    const faults = [];
    await context.route(
      ({ origin }) => origin !== new URL(url).origin,
      (route) => {
        faults.push(route.request().url());
        return route.abort();
      },
    );
    onTestFinished(async () => {
      await context.close();
      expect(faults).toEqual([]);
    });

    const page = await context.newPage();
    page.on('pageerror', (error) => faults.push(error.message));
    page.on('console', (line) => /Content Security/.test(line.text()) && faults.push(line.text()));
    if (init) await page.addInitScript(init);

    await page.goto(url);
    return page;
  }

  return { open, isPresent: needs(what, Boolean(executablePath), `Install ${name} on PATH.`) };
}

export async function press(page, ...keys) {
  for (const key of keys) await page.keyboard.press(key);
}

/** Replaces a field's text key by key. Over BiDi, React does not hear of a `fill`. */
export async function type(field, text) {
  await field.selectText();
  await field.pressSequentially(text);
}

/** Waits until the text of an element passes the matcher that follows. */
export function shows(page, selector) {
  return eventually(() => page.locator(selector).innerText());
}

export function button(scope, name) {
  return scope.getByRole('button', { name, exact: true });
}

export function tab(page, name) {
  return page.getByRole('tab', { name, exact: true });
}

/** Whether all of an element is in the window, with nothing over it. */
export function isInSight(locator) {
  return locator.evaluate((element) => {
    const { left, top, bottom, width } = element.getBoundingClientRect();
    return [top + 2, bottom - 2].every((y) =>
      element.contains(document.elementFromPoint(left + width / 2, y)),
    );
  });
}

/** The states and events that are lit on the chart. */
export function lit(page) {
  return page.evaluate(() => ({
    states: [...document.querySelectorAll('.statechart .active')].map((g) => g.dataset.state),
    events: [...document.querySelectorAll('.statechart .taken')].map((g) => g.dataset.event),
  }));
}

export async function playhead(page) {
  return Number(await page.getByRole('slider').getAttribute('aria-valuenow'));
}

export async function commitsOf(run) {
  const all = [];
  for await (const commits of run.commits()) all.push(...commits);
  return all;
}
