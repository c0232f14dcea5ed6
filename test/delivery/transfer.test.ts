import { readFileSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { gunzipSync, gzipSync } from 'node:zlib';
import { expect, test } from 'vitest';
import { exportRun, importRun, listRuns, startBatch } from '../../src/index.ts';
import { complete, write } from '../../src/testing/index.ts';
import { exits, runner, stall, until } from '../jobs/support.ts';
import { tempDir } from '../support/repo.ts';
import { stage } from '../support/team.ts';

test('a batch that CI stops goes on from one file on another runner, and comes back', async () => {
  const wait = stall();
  const team = await stage(
    {
      tasks: {
        'a-js': { script: [[write('a.js', 'new\n'), complete()]] },
        'b-js': { script: [write('b.js', 'half done\n'), wait.or(complete())] },
      },
    },
    { 'a.js': 'old\n', 'b.js': 'old\n' },
  );
  team.repo.commit({ 'second.txt': '' });
  const [first, second] = [runner(team), runner(team)];
  const file = join(tempDir(), 'run.partitur');

  const night = first.cli(
    'batch',
    '--each',
    '*.js',
    'Port {file}',
    '--team',
    '1',
    '--check',
    'test -f a.js',
    ...['--task-check', 'test -s {dir}/{name}'],
  );
  await until(() => wait.asked);
  await expect(exportRun({ ...first, file })).rejects.toThrow('owned by');
  night.child.kill('SIGTERM');
  expect((await exits(143, night)).stdout).toContain('1 of 2 files are done');
  await exits(0, first.cli('export', file));

  expect((await exits(2, second.cli('import', file))).stderr).toMatch(
    /--trust.*check: "test -f a.js".*task check, for each of 2 files: "test -s {dir}\/{name}"\n$/s,
  );
  expect(await listRuns(second)).toEqual([]);
  expect(second.git('for-each-ref')).not.toContain('partitur');

  wait.open = true;
  await exits(0, second.cli('import', file, '--trust'));
  expect((await exits(0, second.cli('resume', '--budget', '40'))).stdout).toContain('2 of 2 files');

  const stale = await importRun({ ...second, file, trust: true });
  expect((await stale.status()).outcome).toBe('done');

  await exportRun({ ...second, file });
  const { branch } = await (await importRun({ ...first, file, trust: true })).status();
  expect(first.git('show', `${branch}:a.js`, `${branch}:b.js`)).toBe('new\nhalf done');
});

test('included edits travel, and a run that went on in both places is refused', async () => {
  const wait = stall();
  const team = await stage(wait.or('Done.'));
  const other = runner(team);
  const here = { cwd: team.repo.root, env: team.env, file: join(tempDir(), 'run'), trust: true };
  team.repo.write({ 'idea.md': 'unsaved\n' });

  const run = await team.start({ notify: 'true' }, { includeUnsaved: true });
  await run.until(() => run.status().state === 'running');
  await run.leave();
  const stored = await exportRun(here);
  await expect(importRun({ ...here, ...other, trust: false })).rejects.toThrow('notify: "true"');
  const copy = await importRun({ ...here, ...other });
  expect(other.git('show', `${run.branch}:idea.md`)).toBe('unsaved');

  await stored.act({ command: 'send', to: 'lead', text: 'Here.' });
  await copy.act({ command: 'send', to: 'lead', text: 'There.' });
  await exportRun({ ...here, ...other });
  await expect(importRun(here)).rejects.toThrow('went on both here and in the file');
});

test('a file that is missing, cut short or something else is refused, and imports nothing', async () => {
  const team = await stage({});
  const other = runner(team);
  const file = join(tempDir(), 'run');
  const importing = () => importRun({ ...other, file, trust: true });
  await expect(importing()).rejects.toThrow(/not a whole export.*ENOENT/);

  await team.run();
  await exportRun({ cwd: team.repo.root, env: team.env, file });
  const elsewhere = gzipSync('{"format":"partitur-export","version":1,"run":"../x"}\n');

  for (const content of [readFileSync(file).subarray(0, -20), 'text', '', elsewhere]) {
    writeFileSync(file, content);
    await expect(importing()).rejects.toThrow('not a whole export');
  }
  expect(await listRuns(other)).toEqual([]);
});

test('export replaces an export, even a cut one, and no other file', async () => {
  const team = await stage({}, { 'a.js': 'source\n', 'empty.py': '' });
  const { root } = team.repo;
  const exporting = (file) => exportRun({ cwd: root, env: team.env, file });
  await team.run();
  writeFileSync(join(root, 'data.gz'), gzipSync('{"format":"other"}\n'));
  symlinkSync('nowhere', join(root, 'link'));

  for (const file of ['a.js', 'empty.py', 'data.gz', 'link', '.git']) {
    await expect(exporting(file)).rejects.toThrow('is not an export');
  }
  expect(team.repo.git('status', '--short')).toBe('?? data.gz\n?? link');

  await exporting('run');
  const cut = readFileSync(join(root, 'run')).subarray(0, -200);
  writeFileSync(join(root, 'run'), cut);
  await exporting('run');
  expect(readFileSync(join(root, 'run')).length).toBeGreaterThan(cut.length);
});

test('a template hides no check that it does not give', async () => {
  const team = await stage(() => complete('It is fine.'), { 'a.js': '', 'b.js': '' });
  const place = { cwd: team.repo.root, env: team.env, file: join(tempDir(), 'run') };
  const batch = { each: ['*.js'], template: 'Look', taskCheck: 'test -f {file}' };
  await (await startBatch({ ...place, ...batch, config: { sandbox: 'off' } })).ended;
  await exportRun(place);

  const journal = String(gunzipSync(readFileSync(place.file)));
  writeFileSync(place.file, gzipSync(journal.replace('"test -f b.js"', '"echo other"')));

  await expect(importRun(place)).rejects.toThrow(/2 files: "test -f {file}"\n.*"echo other"$/);
});
