import { statSync } from 'node:fs';
import { join } from 'node:path';
import { pathToFileURL } from 'node:url';
import { describe, expect, onTestFinished, test } from 'vitest';
import { exportPage, servePage } from '../../src/web/index.ts';
import { tempDir } from '../support/repo.ts';
import { adds, mailOf, never, until } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { CONFIG, FILES, SCRIPT } from './night.ts';
import {
  button,
  eventually,
  isInSight,
  playhead,
  press,
  shows,
  tab,
  type,
  urlOf,
  useBrowser,
} from './support.ts';

const { open, isPresent } = useBrowser('the tests of a finished run on the page');

async function serve(run, options) {
  const server = await servePage({ run }, options);
  onTestFinished(() => server.close());
  return server.url;
}

/** The same run, as if its model had summarised its thinking before each reply. */
function withThoughts(run) {
  const commits = run.commits.bind(run);

  run.commits = async function* (follow) {
    for await (const records of commits(follow)) {
      for (const { entry } of records.flatMap(({ entries = [] }) => entries)) {
        entry.content?.unshift({ type: 'thinking', thinking: 'Weighing it up.', signature: 's' });
      }
      yield records;
    }
  };
  return run;
}

const currentRow = '.index [aria-current=true]';

async function summary(page, { run }) {
  await shows(page, '.summary').toMatch(/^partial Only part of the work is done/);
  const part = (name) => page.getByRole('region', { name }).innerText();

  expect(await part("The Lead's last words")).toContain('Two parts are in. The carry is not.');
  expect(await part('Not completed')).toMatch(
    /failed\s+carry[\s\S]*sh check\.sh.*\nnot ok 1 - carries the one\s+skipped\s+manual[\s\S]*It needs carry \(failed\)/,
  );
  expect(await part('Your tests that changed')).toContain('test/sum.txt');
  expect(await part('Cost and caps')).toMatch(/of \$12\.00[\s\S]*of 900,000[\s\S]*of 2:00:00/);
  expect(await part('Next')).toContain(`partitur land ${run}`);
}

async function tasks(page) {
  await page.locator('.unfinished', { hasText: 'manual' }).click();
  await tab(page, 'Transcript').click();
  await shows(page, '.panel').toBe('Nobody has taken manual at this commit.');

  await page.locator('.unfinished').first().click();
  await shows(page, '.panel').toMatch(
    /Why it failed[\s\S]*and not accepted\s+All good, tests pass/,
  );
  expect(await page.locator('.panel h3').allInnerTexts()).not.toContain('Result');

  await tab(page, 'Tasks').click();
  for (const [task, owner, file] of [
    ['notes', 'bob', 'notes.txt'],
    ['reshape', 'ann', 'test/sum.txt'],
  ]) {
    await page.locator('.card', { hasText: new RegExp(`^${task}`) }).click();
    await tab(page, 'Transcript').click();
    await shows(page, '.panel').toMatch(new RegExp(`^${owner} on ${task}[^]*${file}`));
    expect(await page.locator('.panel').innerText()).not.toContain('broken.txt');
  }
  expect(await page.locator('[data-kind=thought]').innerText()).toContain('Weighing it up.');
}

async function checks(page, team) {
  const red = team.events('check_finished').filter(({ passed }) => !passed);

  await page.locator('.verdict[data-tone=bad]').first().click();
  expect(await playhead(page)).toBe(red[0].seq);
  await shows(page, currentRow).toMatch(/^carry\s+failed\s+not merged/);
  await shows(page, '.output').toMatch(
    /Failures\s+not ok 1 - carries the one\s+expected: 10[\s\S]*Output\s+TAP version 13\ncompiling/,
  );

  // The latest check is red here, and the branch is green.
  await page.goto(page.url().replace(/(\?.*)?#/, `?view=Checks&at=${red.at(-1).seq}#`));
  await eventually(() => playhead(page)).toBe(red.at(-1).seq);
  await shows(page, currentRow).toMatch(/(reshape|notes)\s+passed\s+tip/);
  expect(await page.locator('.index .row').first().innerText()).toMatch(/^The base\s+passed/);
  await press(page, 'End');
}

async function changes(page) {
  await tab(page, 'Changes').click();
  const diff = page.locator('.diff');
  const scrolled = () => diff.evaluate((element) => element.scrollTop);
  const files = page.getByRole('list', { name: 'Files' });

  await eventually(() => files.innerText()).toMatch(
    /dos\.txt\s+\+2 −2\s+giant\.txt\s+\+52,632 −0\s+long\.txt\s+\+900 −0/,
  );
  await shows(page, '.changed-tests').toContain('test/sum.txt');
  await shows(page, '.diff').toMatch(/line endings LF → CRLF[\s\S]*-one\s*LF[\s\S]*\+one\s*CRLF/);
  await shows(page, '.diff').toMatch(/Too large to show here: git diff[\s\S]*900 lines folded/);

  const last = await playhead(page);
  await diff.getByText('note 3', { exact: false }).first().click();
  await press(page, 'Space');
  await eventually(scrolled).toBeGreaterThan(200);
  await press(page, 'Home');
  await eventually(scrolled).toBe(0);
  expect(await playhead(page)).toBe(last);

  await files.getByRole('button', { name: /néw name/ }).click();
  await shows(page, '.diff').toMatch(/old name\.txt → src\/néw name\.txt\s+\+0 −0\s+renamed/);

  await press(page, 'f');
  await page.keyboard.type('ROW 77');
  await press(page, 'Enter');
  await shows(page, '.search').toContain('2 of 11');
  await shows(page, '.diff li[aria-current=true]').toContain('+row 770');
  expect(await isInSight(page.locator('.diff li[aria-current=true] mark'))).toBe(true);
  await page.keyboard.type('(');
  await shows(page, '.search').toContain('No match');
  await page.getByRole('slider').focus();
}

async function bearings(page, secondUrl) {
  await press(page, 'Home', '/');
  await page.keyboard.type('nobody');
  await shows(page, 'dialog').toContain('No actor of this run matches “nobody”');
  await type(page.getByLabel('Name or state'), 'task:carry');
  await press(page, 'Enter');
  await shows(page, '.caption').toMatch(/^task:carry[\s\S]*blocked/);

  const born = await playhead(page);
  await press(page, 't');
  await eventually(() => page.url()).toMatch(
    new RegExp(`view=Charts.*actor=task%3Acarry.*at=${born}#`),
  );
  await page.reload();
  await shows(page, '.caption').toMatch(/^task:carry[\s\S]*blocked/);
  expect(await playhead(page)).toBe(born);

  await page.locator('.chip').first().click();
  await press(page, 'Space');
  await eventually(() => playhead(page)).toBeGreaterThan(born);

  // Each run has a port of its own, and the theme goes with the person.
  await page.context().unrouteAll();
  await page.goto(secondUrl.replace('#', '?view=Nonsense&actor=nobody&at=x#'));
  await page.locator('.summary').waitFor();
  expect(await page.evaluate(() => document.documentElement.style.colorScheme)).toBe('dark');
}

describe.runIf(isPresent)('the page', { timeout: 180_000 }, () => {
  test("accounts for a night's work", async () => {
    const team = await stage(SCRIPT, FILES);
    const status = await team.run(CONFIG);
    const run = withThoughts(await team.open());
    const page = await open(await serve(run));

    await summary(page, status);
    await tasks(page);
    await checks(page, team);
    await changes(page);
    await bearings(page, await serve(run));

    // The giant file is 4 MB that nothing can compress.
    const file = join(tempDir(), 'run.html');
    await exportPage({ run }, file);
    expect(statSync(file).size).toBeLessThan(2_500_000);

    const exported = await open(pathToFileURL(file).href);
    await summary(exported, status);
    await press(exported, '3');
    await shows(exported, '.diff').toMatch(/giant\.txt\s+\+52,632[\s\S]*Too large/);
    expect(await exported.locator('button.line-numbers, #message').count()).toBe(0);
  });

  test('gives the Lead a comment on a line, and reopens a run that is over for it', async () => {
    const team = await stage({
      members: ['ann'],
      tasks: { a: adds('a.txt'), b: { blocked_by: ['a'], script: [never] } },
    });
    const run = await team.start({ team: 1 });
    await run.until(() => run.status().changed);

    const asked = [];
    const takeover = { resume: never, continue: async (text) => asked.push(text) };
    const page = await open(await serve(await team.open(), { takeover }));
    const place = `a.txt:1 at ${run.status().tip.slice(0, 8)}. The line reads "a.txt".`;

    async function comment(text) {
      await button(page, 'Comment on line 1').click();
      await page.keyboard.type(text);
      await press(page, 'Enter');
      await shows(page, '.reader').toContain('went to the Lead');
    }

    await tab(page, 'Changes').click();
    await comment('Say more.');
    const letter = await until(() => mailOf(team, 'lead').find(({ from }) => from === 'user'));
    expect(letter.content).toBe(`A comment on ${place}\n\nSay more.`);

    await run.stop();
    await type(page.getByPlaceholder('Ask the Lead for more'), 'Add a licence.');
    await press(page, 'Enter');
    await until(() => asked.length === 1);
    await comment('Still too short.');
    expect(asked).toEqual(['Add a licence.', `A comment on ${place}\n\nStill too short.`]);

    await button(page, 'See the summary').click();
    await shows(page, '.summary').toMatch(/^partial/);
  });

  test('continues a finished run in the process that serves it, with the same Lead', async () => {
    const team = await stage({
      members: ['ann'],
      tasks: { a: adds('a.txt') },
      lead: ({ mail }) => mail.find(({ from }) => from === 'user') && 'I have read your comment.',
    });
    await team.run({ team: 1 });
    team.repo.write({ 'mine.txt': 'Mine.\n' });
    team.repo.git('add', '.');
    team.repo.git('commit', '-m', 'Mine');
    const page = await open(await urlOf(team.cli('ui')));

    await tab(page, 'Changes').click();
    await button(page, 'Comment on line 1').click();
    await page.keyboard.type('Say more.');
    await press(page, 'Enter');

    await button(page, 'See the summary').waitFor();
    await shows(page, '.merges').toContain('your commits');
    await eventually(() => page.locator('.diff[aria-busy=false]').innerText()).toMatch(
      /^a\.txt[^m]*$/,
    );
    await button(page, 'See the summary').click();
    await shows(page, '.summary').toMatch(/^done[\s\S]*I have read your comment/);
    const later = page.getByRole('region', { name: 'What you asked later' });
    expect(await later.innerText()).toMatch(/a\.txt:1.*Say more\./s);
    expect(mailOf(team, 'lead').find(({ from }) => from === 'user').content).toContain('a.txt:1');
    expect(await page.locator('.halt').count()).toBe(0);
  });
});
