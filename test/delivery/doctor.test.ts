import { appendFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { doctor, listRuns } from '../../src/index.ts';
import { exits } from '../jobs/support.ts';
import { tempDir } from '../support/repo.ts';
import { stage } from '../support/team.ts';

const verdicts = (diagnoses) =>
  Object.fromEntries(diagnoses.map(({ name, verdict }) => [name, verdict]));

test('the doctor shows commands and what needs trust, and calls no model unasked', async () => {
  const files = { 'go.mod': '', 'partitur.json': '{"setup": "make deps"}' };
  const { cli, model } = await stage({}, files);

  const { stdout } = await exits(0, cli('doctor', '--allow', 'Bash'));

  expect(stdout).toMatch(/warning +trust .*\n +partitur.json setup: "make deps"/);
  expect(stdout).toContain('Check: go test ./... (detected from go.mod)');
  expect(model.requests).toEqual([]);
});

test('a probe streams one small call to each model, and names the one that fails', async () => {
  const { repo, env, model } = await stage(({ body }) =>
    body.model.includes('opus') ? { status: 404 } : 'OK',
  );

  const probes = (await doctor({ cwd: repo.root, env, probe: true })).filter(
    ({ name }) => name === 'model',
  );

  expect(probes).toMatchObject([
    { verdict: 'failure', detail: expect.stringContaining('opus') },
    { verdict: 'ok' },
  ]);
  expect(model.requests.map(({ body }) => body.max_tokens)).toEqual([16, 16]);
});

test('the doctor reports each fault once, and goes on', async () => {
  const { repo } = await stage({}, { 'partitur.json': '{"budgte": 1}' });
  const env = { ...repo.env, PARTITUR_HOME: join(repo.root, 'state') };

  expect(verdicts(await doctor({ cwd: repo.root, env }))).toEqual({
    node: 'ok',
    git: 'ok',
    key: 'failure',
    state: 'failure',
    sandbox: expect.stringMatching(/ok|warning/),
    project: 'failure',
  });
  expect(verdicts(await doctor({ cwd: tempDir(), env })).git).toBe('failure');

  const withNoRemote = { ...env, PARTITUR_POOL: 'shop' };
  expect(verdicts(await doctor({ cwd: repo.root, env: withNoRemote })).cluster).toBe('failure');
});

test('a check that fails on the base is shown by its failures, and the doctor says that a run can start', async () => {
  const tests =
    "const t = require('node:test'); t('adds', () => {}); t('rounds', () => { throw 1; });";
  const { repo, env } = await stage({}, { 'a.test.cjs': tests });
  const config = { check: 'node --test --test-reporter tap' };

  const diagnoses = await doctor({ cwd: repo.root, env, config, check: true });

  const { verdict, detail } = diagnoses.find(({ name }) => name === 'check');
  expect(verdict).toBe('failure');
  expect(detail).toMatch(/Failing: .*rounds\nA run can still start/);
  expect(detail).not.toContain('adds');
});

test('a damaged run hides no other from the list', async () => {
  const { repo, env, run, open } = await stage({});
  await run();
  appendFileSync(join((await open()).location.directory, 'journal.jsonl'), 'damage\n');
  const latest = await run();

  expect(await listRuns({ cwd: repo.root, env })).toMatchObject([
    { run: latest.run, live: false, status: { outcome: 'done' } },
    { error: expect.stringContaining('damaged') },
  ]);
});
