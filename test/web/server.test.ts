import { once } from 'node:events';
import { appendFileSync, readFileSync, statSync, writeFileSync } from 'node:fs';
import { request } from 'node:http';
import { join } from 'node:path';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { call } from '../../src/testing/index.ts';
import { exportPage, readTrace, servePage } from '../../src/web/index.ts';
import { tempDir } from '../support/repo.ts';
import { adds, never, until } from '../support/script.ts';
import { stage } from '../support/team.ts';
import { commitsOf, urlOf } from './support.ts';

/** A live run whose Lead is thinking, and its page's server. */
async function served(options) {
  const team = await stage(never);
  const run = await team.start({}, { goal: 'A goal that nobody else may read.' });
  const stored = await team.open();
  const server = await servePage({ run: stored }, options);
  onTestFinished(() => server.close());

  const { origin, port, hash } = new URL(server.url);
  const secret = { authorization: `Bearer ${hash.slice(1)}` };

  async function ask(path, headers = {}, body = undefined) {
    const asking = request(origin + path, { method: body ? 'POST' : 'GET', headers }).end(body);
    const [response] = await once(asking, 'response');
    return { status: response.statusCode, headers: response.headers, text: await text(response) };
  }
  return { team, run, stored, server, origin, port, secret, ask };
}

const SEND = JSON.stringify({ command: 'send', to: 'lead', text: 'Hello.' });

test('data and actions need the secret, and the document holds nothing of the run', async () => {
  const { ask, secret, stored } = await served();
  const wrong = { authorization: `${secret.authorization.slice(0, -1)}!` };

  for (const headers of [{}, wrong]) {
    for (const path of [
      '/api/commits',
      '/api/owner',
      `/api/diff/${'a'.repeat(40)}..${'b'.repeat(40)}`,
    ]) {
      expect((await ask(path, headers)).status).toBe(401);
    }
    expect((await ask('/api/act', headers, SEND)).status).toBe(401);
  }
  expect(await stored.inbox('lead')).toEqual([]);

  const page = await ask('/');
  expect(page.text).not.toContain('nobody else may read');
  expect(page.text).not.toContain(secret.authorization.slice(7));
  expect(page.headers['content-security-policy']).toMatch(
    /^default-src 'none'.*frame-ancestors 'none'$/,
  );
  expect(page.headers['content-security-policy']).not.toMatch(/unsafe|\*/);

  expect((await ask('/api/act', secret, SEND)).status).toBe(204);
  expect(await stored.inbox('lead')).toMatchObject([{ from: 'user', content: 'Hello.' }]);
});

test('a request under another host name or from another origin is refused, secret or not', async () => {
  const { ask, secret, origin, port } = await served();
  const statusWith = async (headers) => (await ask('/api/owner', { ...secret, ...headers })).status;

  expect(await statusWith({ origin })).toBe(200);
  expect(await statusWith({ host: `localhost:${port}` })).toBe(200);
  expect(await statusWith({ host: `localhost.site.test:${port}` })).toBe(403);
  expect(await statusWith({ origin: 'http://site.test' })).toBe(403);
  expect(await statusWith({ origin: 'http://127.0.0.1:1' })).toBe(403);
  expect(await statusWith({ origin: 'null' })).toBe(403);
  expect((await ask('/', { host: 'site.test' })).status).toBe(403);
});

test('a bad command, range or port gets its reason', async () => {
  const { ask, secret, port, stored } = await served();
  const stranger = JSON.stringify({ command: 'send', to: 'nobody', text: 'Hello.' });

  expect(await ask('/api/act', secret, stranger)).toMatchObject({
    status: 409,
    text: expect.stringContaining('lead'),
  });
  expect(await ask('/api/act', secret, '{"command":')).toMatchObject({
    status: 400,
    text: 'The server did not understand the request. Reload the page.',
  });
  expect((await ask('/api/act', secret, SEND.replace('Hello.', ' '))).text).toMatch(
    /^The message is blank/,
  );
  expect((await ask('/api/resume', secret, '{}')).status).toBe(404);
  expect((await ask('/api/diff/--stat..HEAD', secret)).status).toBe(400);
  await expect(servePage({ run: stored }, { port: Number(port) })).rejects.toThrow(
    /cannot use port/,
  );
});

test("a run's next server has the same port, and the last URL is of no use there", async () => {
  const { server, stored, ask, secret, port } = await served();
  const keyAt = async ({ url }) => {
    const headers = { authorization: `Bearer ${new URL(url).hash.slice(1)}` };
    return (await (await fetch(new URL('/api/access', url), { headers })).json()).key;
  };
  const second = await servePage({ run: stored });
  const [key, secondKey] = [await keyAt(server), await keyAt(second)];
  await Promise.all([server.close(), second.close()]);
  const third = await servePage({ run: stored });
  onTestFinished(() => third.close());

  const statusWith = async (headers) => (await ask('/api/owner', headers)).status;
  expect(new URL(third.url).port).toBe(port);
  expect(await statusWith(secret)).toBe(401);
  expect(await statusWith({ authorization: `Bearer ${key}` })).toBe(200);
  expect(await statusWith({ authorization: `Bearer ${secondKey}` })).toBe(401);
  expect(statSync(join(stored.location.directory, 'page.json')).mode & 0o777).toBe(0o600);
});

test("Stately's inspector is neither served nor named without --inspect", async () => {
  const { ask } = await served();

  expect((await ask('/inspector.js')).status).toBe(404);
  expect((await ask('/')).text).not.toContain('https://stately.ai');
});

test('a damaged journal ends the stream with its cause', async () => {
  const { ask, secret, run, stored } = await served();
  await run.leave();
  appendFileSync(join(stored.location.directory, 'journal.jsonl'), 'not a record\n');

  const last = (await ask('/api/commits', secret)).text.trim().split('\n').at(-1);
  expect(JSON.parse(last).failure).toMatch(/is damaged at line/);
});

test('an export is private, and replaces no file', async () => {
  const { stored } = await served();
  const file = join(tempDir(), 'run.html');

  await exportPage({ run: stored }, file);
  expect(statSync(file).mode & 0o777).toBe(0o600);

  writeFileSync(file, 'Mine.');
  await expect(exportPage({ run: stored }, file)).rejects.toThrow(/already exists/);
  expect(readFileSync(file, 'utf8')).toBe('Mine.');
});

test('a report is read with a BOM, and one that cannot be played says why', async () => {
  const { stored } = await served();
  const [commit] = await commitsOf(stored);
  const file = join(tempDir(), 'report.json');

  function read(content) {
    writeFileSync(file, content);
    return readTrace(file);
  }
  const reportOf = (commit) =>
    JSON.stringify({
      violations: [
        { scenario: 's', invariant: 'i', message: 'm', trace: [{ label: 'l', commit }] },
      ],
    });

  expect((await read(`\uFEFF${reportOf(commit)}\r\n`)).commits).toEqual([commit]);
  await expect(read(reportOf({ ...commit, actors: {} }))).rejects.toThrow(/must be whole/);
  await expect(read('{"violations":[]}')).rejects.toThrow(/no violation/);
  await expect(read('Checked 12 states.')).rejects.toThrow(/verify --json/);
});

test('run --ui --json keeps the URL off standard output, streams to the last commit, and ends with the run', async () => {
  let isWatched = false;
  const team = await stage({
    study: [() => until(() => isWatched).then(() => call('list_tasks', {}))],
    members: ['ann'],
    tasks: { a: adds('a.txt') },
  });
  const command = team.cli('run', 'Build it.', '--team', '1', '--ui', '--json');

  const { origin, hash } = new URL(await urlOf(command, 'stderr'));
  const stream = await fetch(`${origin}/api/commits`, {
    headers: { authorization: `Bearer ${hash.slice(1)}` },
  });
  isWatched = true;
  const lines = (await stream.text())
    .trim()
    .split('\n')
    .map((line) => JSON.parse(line));

  expect((await command.ended).code).toBe(0);
  expect(command.events().at(-1).type).toBe('run_finished');
  expect(lines.filter((line) => line.seq)).toEqual(await commitsOf(await team.open()));
  expect(lines.filter((line) => line.caughtUp)).toHaveLength(1);
});

test('with --on-ask deny, a run with a page pauses for a decision, and then asks only for what is open', async () => {
  const team = await stage({ members: ['ann'], tasks: { a: adds('a.txt') } });
  const message = async () => (await (await team.open()).status()).pause.message;

  expect((await team.cli('run', 'Build it.', '--ui', '--on-ask', 'deny').ended).code).toBe(3);
  expect(await message()).toContain('partitur approve req_1');

  await (await team.open()).act({ command: 'approve', id: 'req_1' });
  expect(await message()).toMatch(/^No request waits.*partitur resume/);
});
