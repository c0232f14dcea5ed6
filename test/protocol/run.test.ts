import { execFileSync } from 'node:child_process';
import { existsSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { assign, createMachine, enqueueActions } from 'xstate';
import { approvalMachine, outbox, publish, taskMachine, withChart } from '../../machines/index.ts';
import { openRun } from '../../src/index.ts';
import { call } from '../../src/testing/index.ts';
import { exits } from '../jobs/support.ts';
import { pathsOf } from '../recovery/support.ts';
import { tempDir } from '../support/repo.ts';
import { adds, filesOn } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { ASK_ALWAYS, protocolFile, scanning } from './support.ts';

const SCRIPT = { members: ['ann'], tasks: { a: adds('a.txt') } };
const RUN = ['run', 'Build it.', '--team', '1', '--json'];
const FAILS = "() => { throw new Error('The scanner is away.'); }";

const askAlways = withChart(
  'approval',
  approvalMachine.provide({ guards: { isCoveredInAdvance: () => false } }),
);

async function pausedUnder(source, more) {
  const team = await stage(SCRIPT);
  const file = protocolFile(source, more);
  const run = team.cli(...RUN, '--protocol', file);
  await exits(3, run);

  const { journal } = await pathsOf(team);
  return {
    ...team,
    file,
    pause: run.events('run_paused')[0],
    journal: () => readFileSync(journal, 'utf8'),
  };
}

async function refusal(command) {
  await exits(2, command);
  return command.output.stderr;
}

describe('a protocol file', () => {
  test('is recorded, and later commands load it', async () => {
    const { cli, env, pause } = await pausedUnder(
      scanning(`() => process.env.SCANNER ? { type: 'SCANNED' } : (${FAILS})()`),
    );

    expect(pause.message).toContain('The effect "scan" failed: The scanner is away.');
    await exits(0, cli('send', 'lead', 'The scanner is back soon.'));

    env.SCANNER = 'up';
    await exits(0, cli('resume', '--json'));
  });

  test('that has changed is not even loaded, until the user names it', async () => {
    const team = await pausedUnder(scanning(FAILS));
    const loaded = join(tempDir(), 'loaded');
    const before = team.journal();
    writeFileSync(
      team.file,
      `(await import('node:fs')).writeFileSync('${loaded}', '');${scanning()}`,
    );

    for (const command of [['resume'], ['stop'], ['send', 'lead', 'Hello.']]) {
      expect(await refusal(team.cli(...command))).toContain(`--protocol ${team.file}`);
    }
    expect([existsSync(loaded), team.journal()]).toEqual([false, before]);

    const resumed = team.cli('resume', '--json', '--protocol', team.file);
    await exits(0, resumed);
    expect(filesOn(team, resumed.events('run_finished')[0].branch)).toContain('a.txt');
  });

  test('has changed if a file that it imports has, but not if only its line endings have', async () => {
    const team = await pausedUnder("export { default } from './lib/rule.mjs';\n", {
      'lib/rule.mjs': ASK_ALWAYS,
    });
    const rule = join(dirname(team.file), 'lib/rule.mjs');

    writeFileSync(rule, `\uFEFF${ASK_ALWAYS.replaceAll('\n', '\r\n')}`);
    await exits(3, team.cli('resume', '--json'));

    writeFileSync(rule, ASK_ALWAYS.replace('false', 'true'));
    await expect(team.resume()).rejects.toMatchObject({ code: 'PROTOCOL_CHANGED' });
  });

  test('that has moved is named again, once', async () => {
    const team = await pausedUnder(ASK_ALWAYS);
    const moved = join(tempDir(), 'moved.mjs');
    renameSync(team.file, moved);

    expect(await refusal(team.cli('resume'))).toContain('cannot be read');
    await exits(3, team.cli('resume', '--json', '--protocol', moved));
    await exits(0, team.cli('approve', 'req_1'));
    await exits(0, team.cli('resume', '--json'));

    rmSync(moved);
    await exits(0, team.cli('resume', '--json'));
  });

  test('that partitur.json names runs only with trust', async () => {
    const { cli } = await stage(SCRIPT, {
      'partitur.json': '{"protocol": "rules/ask.mjs"}',
      'rules/ask.mjs': ASK_ALWAYS,
    });

    const untrusted = cli(...RUN);
    await exits(0, untrusted);
    await exits(3, cli(...RUN, '--trust'));

    expect(untrusted.output.stderr).toContain('partitur.json protocol: "rules/ask.mjs"');
  });

  test('is trusted for its code, and not for its name', async () => {
    const { cli, repo } = await stage(SCRIPT, {
      'partitur.json': '{"protocol": "ask.mjs"}',
      'ask.mjs': "export { default } from './rule.mjs';",
      'rule.mjs': ASK_ALWAYS,
    });
    const loaded = join(tempDir(), 'loaded');
    await exits(0, cli('trust'));
    await exits(3, cli(...RUN));

    const marks = `(await import('node:fs')).writeFileSync('${loaded}', '');`;
    writeFileSync(join(repo.root, 'rule.mjs'), marks + ASK_ALWAYS);
    await exits(0, cli(...RUN));
    expect(existsSync(loaded)).toBe(false);
  });

  test('that has changed can be named to stop the run', async () => {
    const { cli, file } = await pausedUnder(ASK_ALWAYS);
    writeFileSync(file, `${ASK_ALWAYS}// Mended.`);

    await exits(0, cli('stop', '--protocol', file));
  });

  test('is shown to whoever imports the run', async () => {
    const { cli, file } = await pausedUnder(ASK_ALWAYS);
    const archive = join(tempDir(), 'run.partitur');
    await exits(0, cli('export', archive));

    expect(await refusal(cli('import', archive))).toContain(`protocol: "${file}"`);
  });

  test('holds for the retry of a batch', async () => {
    const { cli } = await stage(() => call('fail_task', { reason: 'No.' }), { 'a.js': '' });
    const file = protocolFile(ASK_ALWAYS);
    await exits(1, cli('batch', '--each', '*.js', 'Mend {file}', '--protocol', file));
    writeFileSync(file, `${ASK_ALWAYS}// Mended.`);

    expect(await refusal(cli('batch', '--retry'))).toContain(`${file}, has changed`);
  });

  test('is loaded anew, through a link too, when a file that it imports has changed', async () => {
    const rule = (name) => `${ASK_ALWAYS.replace('export default', 'const p =')}
      export default { ...p, name: '${name}' };`;
    const file = protocolFile("export { default } from './rule.mjs';", { 'rule.mjs': rule('a') });
    const link = join(tempDir(), 'link.mjs');
    symlinkSync(file, link);

    const program = `
      import { writeFileSync } from 'node:fs';
      import { loadProtocol } from 'partitur';
      const first = await loadProtocol(${JSON.stringify(link)});
      writeFileSync(${JSON.stringify(join(dirname(file), 'rule.mjs'))}, ${JSON.stringify(rule('b'))});
      console.log(first.name, (await loadProtocol(${JSON.stringify(link)})).name);`;
    const printed = execFileSync(process.execPath, ['--input-type=module', '-e', program]);
    expect(String(printed)).toBe('a b\n');
  });

  test('that fails on the first record does not advise a resume', async () => {
    const { cli } = await stage(SCRIPT);
    const file = protocolFile(`
      import { withChart } from 'partitur/machines';
      import { createMachine } from 'xstate';
      const machine = createMachine({ id: 'seen', context: () => ({ ids: new Set() }) });
      export default withChart('seen', { machine, singleton: true });`);
    const run = cli(...RUN, '--protocol', file);
    await exits(3, run);

    expect(run.output.stderr).toMatch(/"ids" could not be stored.*start the run again/s);
  });

  test.each([
    [
      'has a singleton that would vanish',
      ASK_ALWAYS.replace(
        'approvalMachine.provide({ guards })',
        '{ singleton: true, transient: true }',
      ),
      'cannot be transient',
    ],
    ['is missing', undefined, 'ENOENT'],
    ['has a syntax error', 'export default {', 'cannot be loaded'],
    [
      'exports a machine',
      "export { taskMachine as default } from 'partitur/machines';",
      'Make one with `withChart`',
    ],
    [
      'drops a watcher',
      "import { protocol } from 'partitur/machines'; export default { ...protocol, watchers: ['run'] };",
      'keep the built-in ones',
    ],
    [
      'misspells a chart',
      ASK_ALWAYS.replace("'approval'", "'aproval'"),
      'There is no chart "aproval"',
    ],
    [
      'replaces a built-in effect',
      scanning().replace("Effect('scan'", "Effect('merge.land'"),
      'that kind is built in',
    ],
    [
      'has an effect with no samples',
      scanning().replace('samples', 'sample'),
      'effects.scan.samples',
    ],
  ])('that %s is refused before any call', async (_, source, message) => {
    const { cli, model } = await stage(SCRIPT);
    const file = source ? protocolFile(source) : 'nowhere.mjs';

    expect(await refusal(cli(...RUN, '--protocol', file))).toContain(message);
    expect(model.requests).toEqual([]);
  });
});

describe('a run whose snapshots do not fit is refused, and left as it was', () => {
  const IN_SCANNING = 'task:a is in integrating.scanning, and';

  test.each([
    [
      'a renamed state',
      scanning(undefined, 'probing'),
      `${IN_SCANNING} its chart has no such state`,
    ],
    [
      'a state that gained states',
      scanning().replace("entry: 'scan',", "entry: 'scan', initial: 'x', states: { x: {} },"),
      `${IN_SCANNING} that state now has states inside it`,
    ],
    [
      'a new tag',
      scanning().replace("entry: 'scan',", "entry: 'scan', tags: 'slow',"),
      `${IN_SCANNING} that state now has other tags`,
    ],
    [
      'a new context field',
      scanning().replace(
        '{ states: { integrating',
        '{ context: (args) => ({ ...m.taskMachine.config.context(args), scans: 0 }), states: { integrating',
      ),
      `${IN_SCANNING} its context lacks scans`,
    ],
    [
      'an effect that lost its handler',
      scanning().replace("Effect('scan'", "Effect('probe'"),
      'task:a waits for "scan", which has no handler',
    ],
  ])('%s', async (_, source, message) => {
    const team = await pausedUnder(scanning(FAILS));
    const before = team.journal();

    expect(await refusal(team.cli('resume', '--protocol', protocolFile(source)))).toContain(
      message,
    );
    expect(team.journal()).toBe(before);
  });
});

describe('a protocol that a program passes', () => {
  test('has to be passed again', async () => {
    const team = await stage(SCRIPT);
    await team.run({ team: 1 }, { protocol: askAlways });

    await expect(team.resume()).rejects.toMatchObject({ code: 'PROTOCOL_CHANGED' });

    const stored = await openRun({ cwd: team.repo.root, env: team.env, protocol: askAlways });
    await stored.act({ command: 'approve', id: 'req_1' });
    expect(await (await team.resume({}, { protocol: askAlways })).ended).toMatchObject({
      outcome: 'done',
    });
  });

  test('can add a singleton that watches the team, even to a run under way', async () => {
    const machine = createMachine({
      id: 'herald',
      initial: 'waiting',
      states: {
        waiting: {
          on: {
            SETTLED: {
              guard: ({ event }) => event.facts.completed > 0,
              target: 'done',
              actions: outbox(() => publish({ type: 'heralded', from: 'herald' })),
            },
          },
        },
        done: {},
      },
    });
    const facts = (view) => ({ completed: view.under('#task.completed').length });
    const protocol = withChart('herald', { machine, facts, singleton: true });

    const [fresh, paused] = await Promise.all([stage(SCRIPT), stage(SCRIPT)]);
    await fresh.run({ team: 1 }, { protocol });
    await paused.run();
    await (await paused.resume({ team: 1 }, { protocol })).ended;

    expect([fresh, paused].map(({ events }) => events('heralded').length)).toEqual([1, 1]);
  });

  test.each([
    ['throws', outbox(() => JSON.parse('{')), 'task:a, in integrating.committing on COMMITTED'],
    ['enqueues a function', enqueueActions(({ enqueue }) => enqueue(() => {})), 'would never run'],
    ['emits no directive', outbox(() => ({ type: 'print' })), '"print", which is no directive'],
    [
      'spawns an XState actor',
      assign({ child: ({ spawn }) => spawn(createMachine({})) }),
      'child actor is not stored',
    ],
  ])(
    'stops with the place when an action %s, and goes on once mended',
    async (_, noteCommit, message) => {
      const team = await stage(SCRIPT);
      const protocol = withChart('task', taskMachine.provide({ actions: { noteCommit } }));

      await expect(team.run({ team: 1 }, { protocol })).rejects.toMatchObject({
        code: 'INVALID_PROTOCOL',
        message: expect.stringContaining(message),
      });

      const mended = await team.resume({}, { protocol: withChart('task', taskMachine) });
      expect(await mended.ended).toMatchObject({ outcome: 'done' });
    },
  );
});
