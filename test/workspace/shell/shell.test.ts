import { spawn } from 'node:child_process';
import { once } from 'node:events';
import * as fs from 'node:fs';
import { join } from 'node:path';
import { buildSync } from 'esbuild';
import { describe, expect, onTestFinished, test, vi } from 'vitest';
import { createCheckoutContext } from '../../../src/workspace/checkout-context.ts';
import { digestOf } from '../../../src/workspace/digest.ts';
import { OutputLog } from '../../../src/workspace/shell/output-log.ts';
import { needsBubblewrap } from '../../support/needs.ts';
import { BACKENDS, createStage, eventually, never, sleeper, useBackend } from './stage.ts';

const SERVER = `node -e "
  const server = require('http').createServer((_, response) => response.end('pong'));
  server.listen(0, '127.0.0.1', () => console.log('port', server.address().port));
"`;

const hasBubblewrap = needsBubblewrap('commands in the sandbox');

// With macOS's back end chosen, `ps` finds a command's processes. With no sandbox, nothing else does.
const MODES = ['off', 'auto'].flatMap((sandbox) => BACKENDS.map((backend) => [sandbox, backend]));

for (const [sandbox, backend] of MODES) {
  describe.runIf(sandbox === 'off' || hasBubblewrap)(
    `with sandbox ${sandbox}, as for ${backend}`,
    () => {
      useBackend(backend);

      test('a failing command is an error that shows its output in order, and its code', async () => {
        const { bash } = await createStage({ sandbox });

        expect(await bash('echo one; echo two > /dev/stderr; echo three; exit 3')).toEqual({
          text: 'one\ntwo\nthree\n[Exit code 3]',
          isError: true,
        });
      });

      test('a command has no input, terminal or provider key, but its own ports', async () => {
        const { bash } = await createStage({ sandbox });
        vi.stubEnv('ANTHROPIC_API_KEY', 'dummy-key');

        const { text } = await bash('cat; tty; env; touch "$TMPDIR/x" && echo temp-works');

        expect(text).toMatch(/^not a tty.*PARTITUR_PORT_FIRST=20020.*temp-works/s);
        expect(text).not.toContain('dummy-key');
      });

      test('a child that holds the pipe neither hangs the call nor stays', async () => {
        const { bash } = await createStage({ sandbox });
        const { sleep, count } = sleeper();

        const result = await bash(`${sleep} & env -i ${sleep} &
        setsid sh -c 'touch up; exec ${sleep}' &
        until [ -e up ]; do sleep 0.01; done; echo started`);

        expect(result).toEqual({ text: expect.stringMatching(/^started\n/), isError: false });
        expect(count()).toBe(0);
      });

      test('a timeout kills children that ignore SIGTERM', async () => {
        const { shell, checkout } = await createStage({ sandbox });
        const { sleep, count } = sleeper();
        const command = `trap '' TERM; ${sleep} & ${sleep}`;

        const result = await shell.run({ command, checkout, timeoutMs: 300, signal: never });

        expect(result).toMatchObject({ code: null, timedOut: true });
        expect(count()).toBe(0);
      });

      test('a failure in the middle of a flood is shown, ahead of logged errors', async () => {
        const { bash } = await createStage({ sandbox });
        const noise = "seq -f 'Error: retry %g' 20000";

        const { text } = await bash(`${noise}; echo 'not ok 7 - adds'; echo '  got: 3'; ${noise}`);

        expect(text).toContain('not ok 7 - adds\n  got: 3');
        expect(text.length).toBeLessThan(30_000);
      });

      test('a flood is cut to its head, its tail and the size left out', async () => {
        const { bash } = await createStage({ sandbox });

        const { text } = await bash('echo head; yes | head -c 20000000; echo tail');

        expect(text).toMatch(/^head\n.*\[19970010 characters left out\].*tail\n$/s);
        expect(text.length).toBeLessThan(30_100);
      });

      test('a later command reaches a background server, until that is stopped', async () => {
        const { bash, background, output } = await createStage({ sandbox });
        const id = await background(SERVER);
        const port = await eventually(async () => /port (\d+)/.exec((await output(id)).text)[1]);
        const ask = `node -e "fetch('http://127.0.0.1:${port}').then(r => r.text()).then(console.log)"`;

        expect((await bash(ask)).text).toBe('pong\n');
        expect((await output(id)).text).toBe('[Still running]');
        expect((await output(id, true)).text).toBe('[Stopped]');
        expect((await bash(ask)).text).toContain('ECONNREFUSED');
      });

      test('killAll ends running, background and waiting commands of one checkout', async () => {
        const { shell, checkout, bash, background } = await createStage({ sandbox, maxHeavy: 1 });
        const { sleep, count } = sleeper();
        await background(`setsid ${sleep} & ${sleep}`);
        const calls = [bash(sleep), bash('touch late')];
        await eventually(() => expect(count()).toBe(3));

        await shell.killAll(checkout);

        expect(count()).toBe(0);
        expect((await Promise.all(calls)).map((call) => call.isError)).toEqual([true, true]);
        expect((await bash('ls')).text).toBe('README.md\n');
      });

      test('no process outlives kill -9 of its owner', async () => {
        const { options, state, home } = await createStage({ sandbox });
        const { sleep, count } = sleeper();
        const call = { name: 'bash', input: { command: `setsid ${sleep} & env -i ${sleep}` } };
        const contents = `
        import { Checkout } from './src/workspace/checkout.ts';
        import { createCheckoutContext } from './src/workspace/checkout-context.ts';
        const [options, call] = ${JSON.stringify([options, call])};
        const context = createCheckoutContext(options);
        context.shell.runTool(call, new Checkout(context, 1), new AbortController().signal);`;
        const outfile = join(state, 'owner.cjs');
        buildSync({
          stdin: { contents, resolveDir: '.' },
          bundle: true,
          platform: 'node',
          outfile,
        });

        const owner = spawn(process.execPath, [outfile], {
          env: { PATH: process.env.PATH, HOME: home, PARTITUR_TEST_SANDBOX: backend },
        });
        onTestFinished(() => void owner.kill('SIGKILL'));
        await eventually(() => expect(count()).toBe(2));
        owner.kill('SIGKILL');

        await eventually(() => expect(count()).toBe(0));
      });
    },
  );
}

test.each(BACKENDS)(
  "reap ends its own run's leftovers and no other run's, as for %s",
  async (backend) => {
    const { state, shell } = await createStage({ sandbox: 'off' });
    vi.stubEnv('PARTITUR_TEST_SANDBOX', backend);
    const tag = digestOf(join(state, 'worktrees'));
    const leftover = (owner) => {
      const env = { PATH: process.env.PATH, PARTITUR_MARK: `${owner}/job` };
      const child = spawn('sleep', ['120'], { env });
      onTestFinished(() => void child.kill());
      return child;
    };
    const ours = once(leftover(tag), 'exit');
    const other = leftover(`${tag}-2`);
    const theirs = once(other, 'exit');

    await shell.reap();
    other.kill('SIGTERM');

    expect([(await ours)[1], (await theirs)[1]]).toEqual(['SIGKILL', 'SIGTERM']);
  },
);

test('without /proc, a daemon is found by its parent when its environment cannot be seen', async () => {
  const { bash } = await createStage({ sandbox: 'off' });
  vi.stubEnv('PARTITUR_TEST_SANDBOX', 'sandbox-runtime');
  const { sleep, count } = sleeper();

  await bash(`setsid sh -c 'setsid env -i sh -c "> up; exec ${sleep}" & wait' &
    until [ -e up ]; do sleep 0.01; done`);

  expect(count()).toBe(0);
});

test('guarantee 18: no more than maxHeavy commands run at once', async () => {
  const { bash } = await createStage({ sandbox: 'off', maxHeavy: 1 });

  const calls = await Promise.all([1, 2, 3].map(() => bash('mkdir in && sleep 0.05 && rmdir in')));

  expect(calls.filter((call) => call.isError)).toEqual([]);
});

test('an interrupt ends a command, and gives up its place in the queue', async () => {
  const { bash } = await createStage({ sandbox: 'off', maxHeavy: 1 });
  const { sleep, count } = sleeper();
  const [first, second] = [new AbortController(), new AbortController()];
  const running = bash(sleep, {}, first.signal);
  const waiting = bash('touch late', {}, second.signal);
  await eventually(() => expect(count()).toBe(1));

  second.abort();
  expect((await waiting).isError).toBe(true);
  first.abort();
  expect((await running).isError).toBe(true);

  expect(count()).toBe(0);
  expect((await bash('ls')).text).toBe('README.md\n');
});

test('a background command reports how it ended, and an unknown id names the way on', async () => {
  const { background, output } = await createStage({ sandbox: 'off' });
  const id = await background('exit 4');

  await eventually(async () => expect((await output(id)).text).toBe('[Exit code 4]'));
  expect(await output(id)).toEqual({ text: expect.stringContaining('again'), isError: true });
});

test('guarantee 10: a command does not run when its worktree is missing', async () => {
  const { bash, checkout } = await createStage({ sandbox: 'off' });
  fs.rmSync(checkout.root, { recursive: true });

  expect(await bash('pwd')).toEqual({ text: expect.stringContaining('missing'), isError: true });
});

test('without bubblewrap there is no sandbox, and contain changes nothing', async () => {
  const { options, checkout, home } = await createStage({ sandbox: 'auto' });
  vi.stubEnv('PATH', home);
  const { shell } = createCheckoutContext(options);

  expect(await shell.isSandboxed()).toBe(false);
  expect(await shell.contain(['git', 'status'], checkout, [])).toEqual(['git', 'status']);
});

test.each([0, 1])('a cut splits no character (shifted by %i)', (shift) => {
  const log = new OutputLog();
  log.append(`${'x'.repeat(shift)}${'🎻'.repeat(50_000)}${'x'.repeat(shift)}`);

  expect(log.take((text) => text).output.isWellFormed()).toBe(true);
});

test('a secret that straddles the cut is masked', () => {
  const log = new OutputLog();
  log.append(`${'.'.repeat(14_995)}top-secret-value${'.'.repeat(100_000)}`);

  expect(log.take((text) => text.replaceAll('top-secret-value', '***')).output).not.toContain(
    'top',
  );
});
