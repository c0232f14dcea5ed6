import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { exportPage, servePage } from '../../dist/web.js';
import { exits } from '../jobs/support.ts';
import { tempDir } from '../support/repo.ts';
import { adds } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { eventually, lit, tab, useChromium } from '../web/support.ts';
import { protocolFile, scanning } from './support.ts';

const { open, isPresent } = useChromium('the page of a changed protocol');

test('chart draws the protocol that it is given', async () => {
  const { cli } = await stage({});
  const printed = async (...args) => (await cli('chart', ...args).ended).stdout;
  const flag = ['--protocol', protocolFile(scanning())];

  expect(await printed('task', '--format', 'svg', ...flag)).toContain(
    'data-state="integrating.scanning"',
  );
  expect(await printed('task', ...flag)).toContain('claimantIsFree and isReadOnly');
  expect(await printed('task')).not.toContain('scanning');
  expect(await printed('lead', ...flag)).toBe(await printed('lead'));
});

async function showTask(url) {
  const page = await open(url);
  await tab(page, 'Charts').click();
  await page.locator('.chip', { hasText: /^task/ }).click();
  return page;
}

describe.runIf(isPresent)('the page', () => {
  test("lights a run's own state, served and exported, without loading its code", async () => {
    const team = await stage({ members: ['ann'], tasks: { a: adds('a.txt') } });
    const file = protocolFile(scanning("() => { throw new Error('Away.'); }"));
    await exits(3, team.cli('run', 'Build it.', '--team', '1', '--protocol', file));
    writeFileSync(file, 'throw new Error("Loaded.");');

    const subject = { run: await team.open() };
    const [server, exported] = [await servePage(subject), join(tempDir(), 'run.html')];
    onTestFinished(() => server.close());
    await exportPage(subject, exported);

    for (const url of [server.url, pathToFileURL(exported).href]) {
      const page = await showTask(url);

      await eventually(async () => (await lit(page)).states).toContain('integrating.scanning');
      expect(await page.locator('.caption').innerText()).toContain('<b>Scans.</b>');
      expect(await page.locator('svg.statechart b').count()).toBe(0);
    }
  });

  test('draws the charts that a counterexample went through', async () => {
    const { cli } = await stage({});
    const [report, exported] = ['report.json', 'trace.html'].map((name) => join(tempDir(), name));
    const unmerged = protocolFile(scanning().replace("'queued'", "'#task.completed'"));

    const verify = cli('verify', '--scenario', 'crash', '--json', '--protocol', unmerged);
    await exits(1, verify);
    writeFileSync(report, verify.output.stdout);
    await exits(0, cli('ui', '--trace', report, '--export', exported));

    const page = await open(pathToFileURL(exported).href);
    await page.getByRole('slider').waitFor();
    await page.keyboard.press('End');
    await page.locator('.chip', { hasText: /^task/ }).click();
    await page.getByRole('button', { name: 'Unfold all' }).click();

    await eventually(() => page.locator('[data-state="integrating.scanning"]').count()).toBe(1);
  });
});
