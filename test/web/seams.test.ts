import { randomBytes } from 'node:crypto';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { gunzipSync } from 'node:zlib';
import { describe, expect, onTestFinished, test } from 'vitest';
import { continueRun, startBatch } from '../../src/index.ts';
import { bash, complete, read, write } from '../../src/testing/index.ts';
import { exportPage, servePage } from '../../src/web/index.ts';
import { tempDir } from '../support/repo.ts';
import { adds, never } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { button, commitsOf, press, shows, tab, useChromium } from './support.ts';

const { open, isPresent } = useChromium(
  'the tests of hooks, batches and continued runs on the page',
);

async function serve(team) {
  const takeover = { resume: never, continue: never };
  const server = await servePage({ run: await team.open() }, { takeover });
  onTestFinished(() => server.close());
  return open(server.url);
}

const part = (page, name) => page.getByRole('region', { name }).innerText();

/** The header of a PNG of 2×1 pixels, and some noise. */
const PICTURE = Buffer.concat([
  Buffer.from('89504e470d0a1a0a0000000d494844520000000200000001', 'hex'),
  randomBytes(30_000),
]);

describe.runIf(isPresent)('the page', { timeout: 180_000 }, () => {
  test('names an image and does not carry it, and tells what rules and hooks said', async () => {
    const hook = { type: 'command', command: 'echo The linter is missing. >&2; exit 1' };
    const team = await stage(
      { members: ['ann'], tasks: { a: { script: [read('a.png'), bash('curl x'), complete()] } } },
      {
        'a.png': PICTURE,
        '.claude/settings.json': JSON.stringify({
          hooks: { PostToolUse: [{ matcher: 'Read', hooks: [hook] }] },
        }),
      },
    );
    await team.run({ team: 1, sandbox: 'off', deny: ['Bash(curl *)'] }, { trust: true });

    const run = await team.open();
    const file = join(tempDir(), 'run.html');
    await exportPage({ run }, file);

    const [, packed] = /"stream":"([^"]+)"/.exec(readFileSync(file, 'utf8'));
    const texts = [JSON.stringify(await commitsOf(run)), gunzipSync(Buffer.from(packed, 'base64'))];
    expect(texts.map((text) => text.includes(PICTURE.toString('base64')))).toEqual([true, false]);

    const page = await open(pathToFileURL(file).href);
    await shows(page, '.transcript').toContain('[A PNG image of 2×1 pixels');
    expect(await part(page, 'What your hooks reported')).toMatch(
      /PostToolUse: .*linter is missing/,
    );
    expect(await part(page, 'Calls that your rules or hooks refused')).toContain('bash curl x');
  });

  test('accounts for a catch-up, an undo, and an undo that the check turned down', async () => {
    const tasks = { a: adds('a.txt'), b: adds('b.txt', { blocked_by: ['a'] }) };
    const team = await stage({ members: ['ann'], tasks });
    await team.run({ team: 1, sandbox: 'off', check: 'test -e a.txt || test ! -e b.txt' });
    team.repo.write({ 'mine.txt': 'Mine.\n' });
    team.repo.git('add', '.');
    team.repo.git('commit', '-m', 'Mine');
    for (const undo of [undefined, 'a', 'b']) {
      await (await continueRun({ cwd: team.repo.root, env: team.env, undo })).ended;
    }

    const page = await serve(team);
    expect(await part(page, 'Not completed')).toMatch(/cancelled\s+b[\s\S]*You undid it/);
    await page.locator('.unfinished').click();
    await shows(page, '.panel').toContain('Result, before you undid it');

    await tab(page, 'Checks').click();
    await shows(page, '.index').toMatch(
      /^The base[\s\S]*your commits\s+passed[\s\S]*undoing a\s+failed\s+not merged[\s\S]*undoing b\s+passed\s+tip/,
    );
    expect(await page.locator('.index').innerText()).not.toMatch(/[\da-f]{8}/);

    await press(page, '1');
    await button(page, 'Sequence').click();
    await page.locator('.caption select').selectOption('');
    await shows(page, '.stage').toMatch(/not undone a[\s\S]*go on[\s\S]*undone b[\s\S]*finished/);
  });

  test('says what must come before a resume, once the Lead has refused', async () => {
    const team = await stage({ lead: [{ content: [], stop: 'refusal' }] });
    await team.run();

    const page = await serve(team);
    await shows(page, '.notice').toContain('The model declined to answer');
    expect(await part(page, 'Next')).toMatch(/partitur send lead[\s\S]*partitur resume/);
  });

  test("counts a batch's unchanged file as done, and offers no Lead to write to", async () => {
    const team = await stage(
      ({ heard }) =>
        heard.includes('b.js') ? complete('It has no var.') : [write('a.js', 'let\n'), complete()],
      { 'a.js': 'var\n', 'b.js': 'let\n' },
    );
    const batch = { each: ['*.js'], template: 'Use let in {file}', config: { team: 2 } };
    const { tasks, branch } = await (
      await startBatch({ cwd: team.repo.root, env: team.env, ...batch })
    ).ended;
    expect(tasks.map(({ state }) => state)).toEqual(['completed', 'unchanged']);

    const page = await serve(team);
    await shows(page, '.summary').toContain('2 of 2 tasks completed');
    expect(await page.locator('.unfinished, #message').count()).toBe(0);
    expect(await part(page, 'Next')).toMatch(new RegExp(`partitur report[^]*run --from ${branch}`));

    await tab(page, 'Tasks').click();
    await page.locator('.card', { hasText: 'unchanged' }).click();
    await shows(page, '.panel').toMatch(/Why it needs no change\s+It has no var/);
  });
});
