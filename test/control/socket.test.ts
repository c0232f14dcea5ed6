import { once } from 'node:events';
import { readdirSync, statSync } from 'node:fs';
import { createConnection } from 'node:net';
import { join } from 'node:path';
import { expect, onTestFinished, test, vi } from 'vitest';
import { UsageError } from '../../machines/shared/errors.ts';
import { askOwner, OwnerLostError, serveControl } from '../../src/run/control-socket.ts';
import { scratch, startProcess } from '../store/support.ts';

const echo = async (request) => request;

async function serve(handle, directory = join(scratch(), 'run')) {
  const server = await serveControl(directory, handle);
  onTestFinished(() => server.close());
  return { directory, server, path: join(directory, 'control.sock') };
}

test('simultaneous requests each get their own reply', async () => {
  const { directory } = await serve(echo);
  const requests = [{ text: 'two\nlines' }, '🎼'.repeat(300_000), null, 7];

  const answers = await Promise.all(requests.map((request) => askOwner(directory, request)));

  expect(answers).toEqual(requests.map((reply) => ({ reply })));
});

test('a handler that returns nothing has still replied', async () => {
  const { directory } = await serve(async () => {});

  expect(await askOwner(directory, {})).toStrictEqual({ reply: undefined });
});

test.each([
  ['short', 'run'],
  ['longer than a socket address', 'é'.repeat(100)],
])('in a folder whose path is %s, the socket is private and goes on close', async (_, name) => {
  const { directory, server, path } = await serve(echo, join(scratch(), name));

  expect(await askOwner(directory, 1)).toEqual({ reply: 1 });
  expect([directory, path].map((each) => statSync(each).mode & 0o777)).toEqual([0o700, 0o600]);

  await server.close();
  expect(readdirSync(directory)).toEqual([]);
  expect(await askOwner(directory, 1)).toBeUndefined();
});

test("a handler's UsageError comes back as one, and no other error does", async () => {
  const { directory } = await serve(async (usage) => {
    throw usage ? new UsageError('No such member.') : new TypeError('A bug.');
  });

  await expect(askOwner(directory, true)).rejects.toEqual(new UsageError('No such member.'));
  await expect(askOwner(directory, false)).rejects.toEqual(new Error('A bug.'));
});

test('a request that is too large, cut short or not JSON reaches no handler', async () => {
  const handle = vi.fn(echo);
  const { directory, path } = await serve(handle);
  const huge = 'x'.repeat(5 * 2 ** 20);

  await expect(askOwner(directory, huge)).rejects.toThrow('larger than 4 MiB');
  for (const text of [`"${huge}"\n`, '12', 'not json\n']) {
    const socket = createConnection(path).on('error', () => {});
    await new Promise((done) => socket.on('close', done).resume().end(text));
  }

  expect(handle).not.toHaveBeenCalled();
  expect(await askOwner(directory, 1)).toEqual({ reply: 1 });
});

test('an owner that dies before it replies is told from nobody listening, and its socket is replaced', async () => {
  const directory = scratch();
  const owner = startProcess(`
    import { serveControl } from './src/run/control-socket.ts';
    await serveControl(${JSON.stringify(directory)}, () => process.kill(process.pid, 'SIGKILL'));
    console.log('listening');`);
  await owner.nextLine();

  await expect(askOwner(directory, {})).rejects.toBeInstanceOf(OwnerLostError);
  await owner.exited;
  expect(await askOwner(directory, {})).toBeUndefined();

  await serve(echo, directory);
  expect(await askOwner(directory, 1)).toEqual({ reply: 1 });
});

test('an owner that exits right after closing has sent its last reply', async () => {
  const directory = scratch();
  const owner = startProcess(`
    import { serveControl } from './src/run/control-socket.ts';
    const server = await serveControl(${JSON.stringify(directory)}, () => {
      setImmediate(() => server.close().then(() => process.exit()));
      return new Promise((done) => setTimeout(done, 20, 'stopped'));
    });
    console.log('listening');`);
  await owner.nextLine();

  expect(await askOwner(directory, {})).toEqual({ reply: 'stopped' });
});

test('a client that says nothing does not hold up closing, and is told', async () => {
  const { directory, server, path } = await serve(echo);
  const silent = createConnection(path);
  await askOwner(directory, 1);

  await server.close();

  expect(String(await once(silent, 'data'))).toBe('{"kind":"closed"}\n');
});
