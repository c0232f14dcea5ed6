import { chmodSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { afterEach, describe, expect, test, vi } from 'vitest';
import { findProgram } from '../../src/agents/installed.ts';
import {
  continueRun,
  doctor,
  inspectTrust,
  previewRun,
  startReview,
  trustProject,
} from '../../src/index.ts';
import { call } from '../../src/testing/index.ts';
import { needsBubblewrap } from '../support/needs.ts';
import { tempDir, writeFiles } from '../support/repo.ts';
import { stage } from '../support/team.ts';

/** Which agent programs a run gets, and what it refuses. No test here starts one. */

const json = JSON.stringify;
const role = (fields) => `---\nname: clerk\ndescription: Counts.\n${fields}\n---\nCount.\n`;
const hook = (matcher) =>
  json({ hooks: { PreToolUse: [{ matcher, hooks: [{ type: 'command', command: 'lint' }] }] } });
const OWN = { model: 'agent:own', agents: { own: { command: 'stand-in' } } };
const SIGNED_IN = { ...OWN, ownSignIn: { own: ['~/.own/auth.json'] } };

async function staged(files = {}, script = () => 'Done.') {
  const place = await stage(script, { 'README.md': 'A sample.\n', ...files });
  const { env } = place;

  const bin = tempDir();
  const install = (name, text = 'exit 1') => {
    writeFiles(bin, { [name]: `#!/bin/sh\n${text}\n` });
    chmodSync(join(bin, name), 0o755);
  };
  install('stand-in');
  // Beside the stand-ins, only what a start runs: no agent program of this machine is in reach.
  for (const name of ['git', 'bwrap', 'bash', 'sh'])
    symlinkSync(findProgram(name), join(bin, name));
  vi.stubEnv('PATH', bin).stubEnv('HOME', env.HOME);
  writeFiles(env.HOME, { '.own/auth.json': '{}' });

  const warnings = [];
  const options = { cwd: place.repo.root, env, onWarning: (text) => warnings.push(text) };
  const settings = async (config = {}, more = {}) =>
    (await previewRun({ ...options, config, ...more })).settings;

  return { ...place, install, options, settings, said: () => warnings.join('\n') };
}

afterEach(() => vi.unstubAllEnvs());

describe.runIf(needsBubblewrap('agent programs'))('agent programs', () => {
  test('a known program is named in any case, with the prices of its provider', async () => {
    const { settings, install, env } = await staged();
    const config = { model: ' Agent:GEMINI' };
    await expect(settings(config)).rejects.toThrow('npm install -g @google/gemini-cli');

    install('gemini');
    await expect(settings(config)).rejects.toMatchObject({ code: 'NO_API_KEY' });

    env.GEMINI_API_KEY = 'dummy';
    const { model, agents, catalogue } = await settings(config);
    expect([model, Object.keys(agents)]).toEqual(['agent:gemini', ['gemini']]);
    expect(catalogue['google:gemini-2.5-pro'].price).toBeTruthy();
    await expect(settings({ ...config, env: ['GEMINI_API_KEY'] })).rejects.toThrow('only to its');
  });

  test('Codex needs a newer Node on the PATH than Partitur does', async () => {
    const { settings, install, env } = await staged();
    env.OPENAI_API_KEY = 'dummy';
    install('codex-acp');

    install('node', 'echo v20.20.0');
    await expect(settings({ model: 'agent:codex' })).rejects.toThrow('the PATH has 20.20.0');
    install('node', 'echo v24.1.0');
    expect((await settings({ model: 'agent:codex' })).agents).toHaveProperty('codex');
  });

  test("guarantee 29: a repository's programs need trust, which shows their commands", async () => {
    const { settings, options } = await staged({
      'partitur.json': json({ agents: { Own: { command: 'stand-in', args: ['--acp'] } } }),
      '.claude/agents/clerk.md': role('model: agent:own'),
    });

    expect((await settings()).agents).toBeUndefined();
    await expect(settings({ model: 'agent:own' })).rejects.toThrow(/claude, codex, gemini.*trust/);
    expect((await inspectTrust(options)).parts).toEqual([
      'partitur.json agents: {"own":{"command":"stand-in","args":["--acp"]}}',
      'the role "clerk" model: "agent:own"',
    ]);

    await trustProject(options);
    expect((await settings({ agents: { own: { provider: 'anthropic' } } })).agents).toEqual({
      own: { command: 'stand-in', args: ['--acp'], env: {}, providers: ['anthropic'] },
    });
  });

  test('a program that is only offered is left out where a named one is refused', async () => {
    const { settings, said, options } = await staged({
      'partitur.json': json({ agents: OWN.agents }),
    });
    await trustProject(options);
    const verdict = async (config) =>
      (await doctor({ ...options, config })).find(({ name }) => name === 'agent').verdict;

    expect((await settings({ sandbox: 'off' })).agents).toEqual({});
    expect(said()).toMatch(/goes without agent:own.*only in the sandbox/s);

    expect(await verdict({})).toBe('ok');
    expect(await verdict({ sandbox: 'off' })).toBe('warning');
    expect(await verdict({ sandbox: 'off', model: 'agent:own' })).toBe('failure');
  });

  const claudes = (settings) => ({ '.claude/settings.json': settings });
  const denying = (rule) => claudes(json({ permissions: { deny: [rule] } }));
  const priced = (model) => ({ ...OWN, agents: { own: { command: 'stand-in', model } } });

  test.each([
    ['the Lead', {}, { leadModel: 'agent:codex' }, 'only be a teammate'],
    ['no sandbox', {}, { ...OWN, sandbox: 'off' }, '--sandbox auto'],
    ['a Script rule', {}, { ...OWN, deny: ['Script(| sh)'] }, '"Script(| sh)" of --deny'],
    ['a Bash rule', denying('Bash(rm:*)'), OWN, '"Bash(rm:*)" of .claude/settings.json'],
    ['a denied tool', denying('Write'), OWN, '"Write" of .claude/settings.json'],
    ['a hook', claudes(hook('Edit|Write')), OWN, 'disableAllHooks'],
    ['an unpriced model', {}, priced('house'), 'no known price'],
    ['a sign-in in a file', { 'partitur.json': json(SIGNED_IN) }, {}, 'never taken from a file'],
    ['a sign-in elsewhere', {}, { ...OWN, ownSignIn: { own: ['README.md'] } }, 'home folder'],
    ['a sign-in with --env', {}, { ...SIGNED_IN, env: ['HOME'] }, 'HOME (--env)'],
    ['a sign-in with a budget', {}, { ...SIGNED_IN, taskBudget: 1 }, '--task-budget could not'],
  ])('refuses %s', async (_, files, config, cause) => {
    const { settings } = await staged(files);
    await expect(settings(config, { trust: true })).rejects.toThrow(cause);
  });

  test('rules on paths, hooks on other tools and hooks that are turned off refuse nothing', async () => {
    const { settings, repo } = await staged(claudes(hook('mcp__.*')));
    const config = { ...OWN, deny: ['Read(.env)', 'Network'] };
    expect((await settings(config, { trust: true })).hooks).toHaveLength(1);

    await repo.commit(claudes(hook('')));
    await expect(settings(OWN, { trust: true })).rejects.toThrow('disableAllHooks');
    writeFiles(repo.root, { '.claude/settings.local.json': json({ disableAllHooks: true }) });
    expect((await settings(OWN, { trust: true })).agents).toHaveProperty('own');
  });

  test('own sign-in caps time and turns, and goes with no included file', async () => {
    const files = { '.gitignore': '.env\n', '.worktreeinclude': '.env\n' };
    const { settings, said, repo } = await staged(files);

    expect(await settings(SIGNED_IN)).toMatchObject({
      agents: { own: { signIn: ['.own/auth.json'] } },
      timeoutMs: 7_200_000,
      maxTurns: 50,
    });
    expect(said()).toMatch(/not counted.*Domain\(HOST\)/s);

    writeFiles(repo.root, { '.env': 'TOKEN=abcdefgh\n' });
    await expect(settings(SIGNED_IN)).rejects.toThrow('".env" (.worktreeinclude)');
  });

  test("guarantee 29: the Lead proposes only the run's programs, on terms that hold", async () => {
    const proposals = [
      { members: [{ name: 'a', role: 'developer', model: 'agent:codex' }] },
      { members: [{ name: 'a', role: 'clerk' }] },
      { members: [{ name: 'a', role: 'developer' }], budget_usd: 1 },
      { members: [{ name: 'a', role: 'clerk', model: 'AGENT:own', read_only: true }] },
    ].map((terms) => call('propose_team', { ...terms, rationale: 'To work.' }));
    const replies = [proposals];
    const files = { '.claude/agents/clerk.md': role('tools: Read, Grep, Glob') };
    const { run, model } = await staged(files, () => replies.shift() ?? 'Done.');
    await run({ ...SIGNED_IN, team: 1 });

    const [first, second] = model.requests.map((request) => json(request));
    expect(first).toContain('in propose_team: agent:own');
    expect(second).toMatch(
      /programs of this run are: agent:own.*withholds Write, Edit, Bash.*Leave budget_usd out.*approval_id/,
    );
  });

  test('a resume is vetted again, and turns no living teammate into a program', async () => {
    const { start, resume, options } = await staged();
    const teammates = [{ name: 'ann', role: 'developer', prompt: 'Wait.' }];
    const run = await start({}, { lead: 'program', teammates });
    const stranger = { name: 'bob', role: 'developer', prompt: 'Go.', model: 'agent:codex' };
    await expect(run.teammates.spawn(stranger)).rejects.toThrow('config.agents');
    await run.leave();

    await expect(resume(OWN)).rejects.toThrow('would move ann from claude-sonnet-5-6 to agent:own');
    await expect(resume({ agents: OWN.agents, deny: ['Bash'] })).rejects.toThrow('could not hold');

    const resumed = await resume({ agents: OWN.agents });
    expect(resumed.settings.agents).toHaveProperty('own');
    await resumed.stop();

    writeFiles(options.cwd, denying('Bash(rm *)'));
    const config = { model: 'agent:own' };
    await expect(continueRun({ ...options, config })).rejects.toThrow('of .claude/settings.json');
  });

  test("a review refuses a program, and passes over the repository's", async () => {
    const { repo, options } = await staged({ 'partitur.json': json(OWN) });
    await repo.commit({ 'a.txt': 'a\n' });
    const review = (config) => startReview({ ...options, range: 'HEAD', trust: true, config });

    await expect(review({ model: 'agent:claude' })).rejects.toThrow('A reviewer cannot be');
    const run = await review({});
    expect([run.settings.model, run.settings.agents]).toEqual(['claude-sonnet-5-6', undefined]);
    await run.leave();
  });

  test('a program refuses a sync that brings a rule it could not keep, and gives way after a stop', async () => {
    const { start, resume, options, events } = await staged();
    const teammates = [{ name: 'ann', role: 'developer', prompt: 'Wait.' }];
    const live = await start(OWN, { lead: 'program', teammates });

    writeFiles(options.cwd, denying('Bash(rm *)'));
    const failed = new Promise((done) =>
      live.on('event', ({ type }) => /^(caught_up|catch_up_failed)$/.test(type) && done()),
    );
    await live.sync();
    await failed;
    expect(json(events('catch_up_failed'))).toContain('of .claude/settings.json');
    expect(live.settings.deny).toEqual([]);
    await live.leave();

    const config = { model: 'sonnet' };
    await expect(resume(config)).rejects.toThrow(/from agent:own to claude.*`partitur stop`/);
    await (await resume()).stop();

    const run = await continueRun({ ...options, config });
    const { model, deny, agents, replacedModels } = run.settings;
    expect([model, deny, agents, replacedModels]).toEqual([
      'claude-sonnet-5-6',
      ['Bash(rm *)'],
      {},
      {},
    ]);
    await run.leave();
  });
});
