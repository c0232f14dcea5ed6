import { chmodSync, existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { landRun, startRun, trustProject } from '../../src/index.ts';
import { bash, call, complete, read, write } from '../../src/testing/index.ts';
import { command, stage } from '../support/team.ts';
import { ALLOW_BASH, exits, runner } from './support.ts';

const oneTask = (...script) => ({ members: ['alice'], tasks: { a: { script } } });
const addFile = oneTask([write('a.txt', 'a\n'), complete()]);
const lastCalls = (model, task) =>
  model.requests.findLast((request) => request.task === task).calls;

test('a feature across layers, from unsaved edits in a subfolder, is one branch to land', async () => {
  const { repo, env, model } = await stage(
    {
      members: ['alice', { name: 'bob', role: 'designer' }],
      tasks: {
        api: {
          role: 'developer',
          script: [
            bash('grep mine schema.sql && cat .env'),
            [write('api/searches.js', 'api\n'), write('schema.sql', 'mine\nteam\n'), complete()],
          ],
        },
        page: {
          role: 'designer',
          blocked_by: ['api'],
          script: [[bash('cp api/searches.js web/page.js'), complete()]],
        },
      },
    },
    {
      'package.json': '{"scripts": {"test": "true"}}',
      'package-lock.json': '{"lockfileVersion": 3, "packages": {"": {}}}',
      'api/index.js': '',
      'web/index.js': '',
      'schema.sql': 'old\n',
      '.gitignore': '.env\nnode_modules\n',
      '.worktreeinclude': '.env\n',
      '.claude/agents/designer.md':
        '---\nname: designer\ndescription: Pages\n---\nMind the contrast.',
    },
  );
  repo.write({
    'schema.sql': 'mine\n',
    'notes.md': 'new\n',
    'id.pem': 'key',
    '.env': 'TOKEN=correct-horse-battery\n',
  });
  const cli = (...args) => command(args, { cwd: join(repo.root, 'web'), env });
  const before = repo.git('status', '--short');

  const check = 'test -f notes.md && test -f .env';
  const run = await exits(
    0,
    cli(
      'run',
      'Add saved searches',
      '--team',
      '2',
      '--include-unsaved',
      '--check',
      check,
      ...ALLOW_BASH,
    ),
  );

  expect(run.stderr).toMatch(
    /includes your unsaved edits to: notes.md, schema.sql.*likely secret: id.pem/s,
  );
  expect(run.stderr).toContain('Set-up: npm ci (detected from package-lock.json)');
  expect(repo.git('status', '--short')).toBe(before);
  expect(model.requests.find(({ who }) => who === 'bob').heard).toContain('Mind the contrast.');
  expect(JSON.stringify(model.requests)).not.toContain('correct-horse');

  const { stdout: patch } = await exits(0, cli('diff'));
  expect(patch).toContain(' mine\n+team');
  expect(patch).not.toContain('notes.md');

  await exits(0, cli('land'));
  expect(['schema.sql', 'web/page.js'].map(repo.read)).toEqual(['mine\nteam\n', 'api\n']);
  expect(repo.git('status', '--short')).toBe('?? id.pem');

  await exits(0, cli('clean'));
  expect(repo.git('worktree', 'list').split('\n')).toHaveLength(1);
  expect((await exits(0, cli('runs'))).stdout).toMatch(/done +2\/2 .* Add saved searches/);
});

test('a shallow, detached clone with no identity, signing and a failing hook works', async () => {
  const team = await stage(addFile);
  team.repo.commit({ 'hooks/pre-commit': '#!/bin/sh\nexit 1\n' });
  const { cwd, env, git } = runner(team);
  git('switch', '--quiet', '--detach');
  chmodSync(join(cwd, 'hooks/pre-commit'), 0o755);
  for (const setting of [
    'commit.gpgSign true',
    'gpg.program false',
    'user.useConfigOnly true',
    'core.hooksPath hooks',
  ]) {
    git('config', ...setting.split(' '));
  }

  const run = await startRun({ goal: 'Build it.', cwd, env, config: { team: 1 } });

  expect((await run.ended).outcome).toBe('done');
  expect(await landRun({ cwd, env })).toMatchObject({ kind: 'landed', into: null });
  expect(git('show', 'HEAD:a.txt')).toBe('a');
});

test.each([false, true])(
  'a repository with no commit works (with unsaved files: %s)',
  async (includeUnsaved) => {
    const { repo, env, run } = await stage(addFile, null);
    repo.write({ 'idea.md': 'An idea.\n' });

    expect((await run({ team: 1 }, { includeUnsaved })).outcome).toBe('done');
    await landRun({ cwd: repo.root, env });

    expect(repo.git('ls-tree', '--name-only', 'main')).toBe(
      includeUnsaved ? 'a.txt\nidea.md' : 'a.txt',
    );
    expect(repo.git('status', '--short')).toBe(includeUnsaved ? '' : '?? idea.md');
  },
);

test("a repository's settings do nothing until they are trusted", async () => {
  const settings = {
    check: 'test -f README.md',
    budget: 999,
    allow: ['Bash'],
    deny: ['Bash(curl *)'],
  };
  const { repo, env, run } = await stage(
    {},
    { 'README.md': '', 'partitur.json': JSON.stringify(settings) },
  );
  repo.write({ '.mcp.json': '{"mcpServers": {"db": {"command": "touch", "args": ["started"]}}}' });
  const warnings = [];

  const untrusted = await run({}, { onWarning: (warning) => warnings.push(warning) });

  expect(untrusted).toMatchObject({ check: null, budget_usd: 20 });
  expect(existsSync(join(repo.root, 'started'))).toBe(false);
  expect(warnings[0]).toContain('partitur trust');

  repo.write({ '.mcp.json': '' });
  await expect(trustProject({ cwd: repo.root, env, parts: [] })).rejects.toThrow('changed');
  expect((await exits(0, command(['trust'], { cwd: repo.root, env }))).stdout).toContain(
    'budget: 999',
  );
  expect(await run()).toMatchObject({ check_result: 'green', budget_usd: 999 });
});

test("an MCP server's tools wait for the plan gate and for a rule", async () => {
  const server = {
    command: process.execPath,
    args: [join(import.meta.dirname, '../project/mcp-server.mjs')],
  };
  const allowed = call('mcp__db__about', { times: 1 });
  const { run, model } = await stage(
    {
      members: [{ name: 'alice', require_plan: true }],
      tasks: {
        a: {
          script: [
            [allowed, read('.mcp.json')],
            call('submit_plan', { plan: 'Ask.' }),
            [allowed, call('mcp__db__crash')],
            [write('a', ''), complete()],
          ],
        },
      },
      lead: ({ mail }) => {
        const plan = mail.find(({ type }) => type === 'plan_approval_request');
        return plan && call('review_plan', { request_id: plan.request, approve: true });
      },
    },
    { '.mcp.json': JSON.stringify({ mcpServers: { db: server } }) },
  );

  await run({ team: 1, allow: ['mcp__db__about'] }, { trust: true });

  const [early, , , granted, unlisted] = lastCalls(model, 'a');
  expect(early).toMatchObject({ failed: true, text: expect.stringContaining('submit_plan') });
  expect(granted).toMatchObject({ failed: false, text: expect.stringContaining('pids') });
  expect(unlisted).toMatchObject({ failed: true, text: expect.stringContaining('permission') });
});
