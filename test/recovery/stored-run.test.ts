import * as fs from 'node:fs';
import { tmpdir } from 'node:os';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { continueRun } from '../../src/index.ts';
import { runsDirectory } from '../../src/store/home.ts';
import { journalPath } from '../../src/store/journal-format.ts';
import { memoryJournal } from '../../src/store/memory-journal.ts';
import { FORMAT_VERSION } from '../../src/store/migrations/index.ts';
import { call, inTurn } from '../../src/testing/index.ts';
import { commitsOf, requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { approveEverything, expectTheEnd, SCRIPT } from './scenario.ts';
import { FORMATS, RUNS } from './stored-paths.ts';
import { pathsOf, thinkForEver } from './support.ts';

/** Puts a stored run in a new repository, as on another machine: it has no worktrees. */
async function unpack(name) {
  const team = await stage(SCRIPT, null);
  const { repo, env } = team;
  const bundle = join(RUNS, name, 'repository.bundle');
  repo.git('fetch', '--quiet', '--update-head-ok', bundle, 'refs/*:refs/*');
  repo.git('reset', '--hard');

  const id = repo.git('branch', '--list', '--format=%(refname:lstrip=3)', 'partitur/*');
  const directory = join(runsDirectory(env.PARTITUR_HOME, join(repo.root, '.git')), id);
  fs.cpSync(journalPath(join(RUNS, name)), journalPath(directory));
  return team;
}

test.each(FORMATS)('the stored run %s opens, and resumes to its end', async (name) => {
  const team = await unpack(name);
  const stored = await team.open();

  expect(await stored.status()).toMatchObject({
    state: 'running',
    tasks: ['completed', 'in_progress', 'in_progress', 'blocked'].map((state) => ({ state })),
    approvals: [{ state: 'used' }, { kind: 'permission', state: 'pending' }],
  });
  expect(await stored.inbox('carol')).toMatchObject([{ content: 'Keep it short.' }]);

  const run = await team.resume();
  approveEverything(run);

  expectTheEnd(team, await run.ended);
});

test.each(FORMATS)('the stored run %s holds no path of the machine that made it', (name) => {
  const journal = fs.readFileSync(journalPath(join(RUNS, name)), 'utf8');

  expect(journal).not.toContain('partitur-test-');
  expect(journal).not.toContain(`${tmpdir()}/`);
});

test('guarantee 31: agents of an upgraded run hear of new rules once, with their prompts unchanged', async () => {
  const team = await unpack('format-1');
  const [first] = await commitsOf(await team.open());
  const stored = fs.readFileSync((await pathsOf(team)).journal, 'utf8');

  await (await team.resume()).leave();
  const run = await team.resume();
  await run.add({ teammates: [{ name: 'dave', role: 'tester', prompt: 'Stand by.' }] });
  await run.act({ command: 'send', to: 'dave', text: 'Hello.' });
  approveEverything(run);
  await run.ended;

  for (const who of ['lead', 'bob', 'dave']) {
    const { heard, body } = requestsOf(team, who).at(-1);
    const { system } = first.notes.frozen.profiles[who === 'lead' ? 'lead' : 'teammate'];

    expect(heard.match(/Partitur was upgraded/g), who).toHaveLength(1);
    expect(body.system[0].text).toBe(system);
  }

  const [header, ...records] = fs.readFileSync((await pathsOf(team)).journal, 'utf8').split('\n');
  expect(JSON.parse(header).version).toBe(FORMAT_VERSION);
  expect(records.join('\n').startsWith(stored.slice(stored.indexOf('\n') + 1))).toBe(true);
});

test("guarantee 31: an older run is continued with this release's prompts, from a summary", async () => {
  const team = await unpack('format-1');
  const resumed = await team.resume();
  approveEverything(resumed);
  await resumed.ended;
  const before = team.model.requests.length;

  const place = { cwd: team.repo.root, env: team.env };
  await (await continueRun({ ...place, text: 'Why a manual?', config: { review: true } })).ended;
  await (await continueRun({ ...place, text: 'Thanks.' })).ended;

  const [first, ...later] = team.model.requests.slice(before).filter(({ who }) => who === 'lead');
  expect(first.body.messages).toHaveLength(1);
  expect(first.heard).toMatch(/manual: Written\..*Why a manual\?/s);
  expect(JSON.stringify(first.body.tools)).toContain('may_change');
  expect(later.at(-1).body.messages[0].content[0].text).toBe(
    first.body.messages[0].content[0].text,
  );
  expect(later.at(-1).body.messages.length).toBeGreaterThan(1);
});

test('guarantee 31: a field that the frozen tools lack is accepted', async () => {
  const tasks = [{ id: 'a', subject: 'A', description: 'Do a.', size: 3 }];
  const team = await stage({ study: [inTurn(thinkForEver, call('create_tasks', { tasks }))] });
  const first = await team.start();
  await until(() => team.model.requests.length > 0);
  await first.leave();

  const journal = memoryJournal(await commitsOf(await team.open()));
  const { tools } = journal.records[0].notes.frozen.profiles.lead;
  const createTasks = tools.find(({ name }) => name === 'create_tasks');
  delete createTasks.input_schema.properties.tasks.items.properties.size;

  const run = await team.resume({}, { journal });
  await run.until(() => run.status().tasks.length > 0);

  expect(JSON.stringify(team.model.requests.at(-1).body.tools)).not.toContain('"size"');
  expect(run.view.actor('task:a').context.size).toBe(3);
});

test('a record of a newer version is refused in any store', async () => {
  const team = await unpack('format-1');
  const [first] = await commitsOf(await team.open());
  const journal = memoryJournal([{ ...first, version: FORMAT_VERSION + 1 }]);

  await expect(team.resume({}, { journal })).rejects.toMatchObject({ code: 'NEWER_FORMAT' });
  expect(journal.records).toHaveLength(1);
});
