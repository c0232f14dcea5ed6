import { describe, expect, test } from 'vitest';
import { complete, inTurn, read, say, write } from '../../src/testing/index.ts';
import { requestsOf, until } from '../support/script.ts';
import { stage } from '../support/team.ts';

const FINISH = [write('a.txt', 'a'), complete()];
const FILES = Object.fromEntries(
  Array.from({ length: 8 }, (_, n) => [`${n}.txt`, `finding-${n}\n${'some filler\n'.repeat(600)}`]),
);
const LOCAL = { team: 1, model: 'local' };

const readAll = ({ step }) => (step < 8 ? read(`${step}.txt`) : FINISH);
const aliceDoes = (script) => stage({ members: ['alice'], tasks: { work: { script } } }, FILES);

/** A reply as text on the wire, with the usage that its server chooses to report. */
function reported(input_tokens, { name, input }, json = JSON.stringify(input)) {
  const events = [
    { type: 'message_start', message: { usage: { input_tokens } } },
    { type: 'content_block_start', index: 0, content_block: { type: 'tool_use', name } },
    { type: 'content_block_delta', index: 0, delta: { partial_json: json } },
    { type: 'content_block_stop', index: 0 },
    { type: 'message_delta', delta: { stop_reason: 'tool_use' }, usage: { output_tokens: 20 } },
  ];
  return {
    sse: events.map((one) => `event: ${one.type}\ndata: ${JSON.stringify(one)}\n\n`).join(''),
  };
}

describe('a small window', () => {
  test.each([
    ['names it', (window) => `This model's maximum context length is ${window} tokens.`, 2],
    ['does not name it', () => 'The input exceeds the context length.', 4],
  ])('works on a server that %s', async (_, messageOf, mostRefusals) => {
    let [step, refusals] = [0, 0];
    const fits = ({ bytes, body }) => bytes / 4 + body.max_tokens <= 12_000;
    const refuse = () => ++refusals && { status: 400, message: messageOf(12_000) };
    const team = await stage(
      {
        members: ['alice'],
        tasks: {
          work: { script: (request) => (fits(request) ? readAll({ step: step++ }) : refuse()) },
        },
        summary: (request) => (fits(request) ? undefined : refuse()),
      },
      FILES,
    );

    expect(await team.run(LOCAL)).toMatchObject({ outcome: 'done' });
    expect(team.events('compacted').length).toBeGreaterThan(0);
    expect(refusals).toBeLessThanOrEqual(mostRefusals);
  });

  test.each(['The maximum context length is 32768 tokens.', 'The input exceeds the context.'])(
    'costs no conversation when several are refused at once with: %s',
    async (message) => {
      const members = ['alice', 'bob', 'carol', 'dave'];
      let refusals = 0;
      const work = (name) => async (request) => {
        if (request.bytes / 4 + request.body.max_tokens <= 32_768) {
          return [write(`${name}.txt`, 'a'), complete()];
        }
        refusals++;
        await until(() => refusals >= members.length);
        return { status: 400, message };
      };
      const tasks = Object.fromEntries(members.map((name) => [name, { script: work(name) }]));
      const team = await stage({ members, tasks });

      expect(await team.run({ ...LOCAL, team: 4 })).toMatchObject({ outcome: 'done' });
      expect(team.events('compacted')).toEqual([]);
      const asked = members.map((name) => requestsOf(team, name).at(-1).body.max_tokens);
      expect(Math.min(...asked)).toBeGreaterThan(10_000);
    },
  );

  test('that cannot hold the instructions pauses the run at once', async () => {
    const message = 'The maximum context length is 1024 tokens.';
    const team = await stage(() => ({ status: 400, message }));

    expect((await team.run({ leadModel: 'local' })).pause.reason).toBe('window');
    expect(team.model.requests.length).toBeLessThanOrEqual(2);
  });

  test.each([
    [
      'cuts the prompt silently is found out',
      LOCAL,
      (bytes) => Math.min(bytes >> 2, 4_096),
      'window',
    ],
    ['counts all of it is not suspected', LOCAL, (bytes) => bytes >> 2, undefined],
    ['reports no usage is exempt', LOCAL, () => 0, undefined],
    ['serves a known Claude model is exempt', { team: 1 }, () => 4_096, undefined],
  ])('a server that %s', async (_, config, count, reason) => {
    const team = await aliceDoes(({ step, bytes }) =>
      step < 8 ? reported(count(bytes), read(`${step}.txt`)) : FINISH,
    );
    const { pause } = await team.run(config);

    expect(pause?.reason).toBe(reason);
    if (reason) expect(pause.message).toMatch(/4096 tokens.*OLLAMA_CONTEXT_LENGTH/);
  });
});

test('arguments that are not JSON go back to the model as an error', async () => {
  const team = await aliceDoes(
    inTurn(reported(9, write('b.txt', ''), '{"path": "b.txt""}'), FINISH),
  );

  expect(await team.run({ team: 1 })).toMatchObject({ outcome: 'done' });
  expect(requestsOf(team, 'alice')[1].last).toMatchObject([
    { failed: true, text: expect.stringContaining('not a JSON object') },
  ]);
});

describe('guarantee 30', () => {
  const heardLast = (team) => JSON.stringify(requestsOf(team, 'alice').at(-1).body.messages);

  async function onHoldAfterReading(answer) {
    const account = { isOnHold: false, wasOnHold: false };
    const team = await stage(
      {
        members: ['alice'],
        tasks: {
          work: {
            script: (request) => {
              account.isOnHold ||= request.step === 8 && !account.wasOnHold;
              account.wasOnHold ||= account.isOnHold;
              return account.isOnHold ? answer(request) : readAll(request);
            },
          },
        },
        summary: () => ({ status: 400 }),
      },
      FILES,
    );
    return { team, lift: () => Object.assign(account, { isOnHold: false }) };
  }

  test('a 400 that a shortened conversation gets too pauses the run with the old one whole', async () => {
    const { team, lift } = await onHoldAfterReading(() => ({ status: 400 }));
    expect((await team.run({ team: 1 })).pause.reason).toBe('account');

    lift();
    expect(await (await team.resume()).ended).toMatchObject({ outcome: 'done' });
    expect(heardLast(team)).toMatch(/finding-0.*finding-7/);
    expect(team.events('compacted')).toEqual([]);
  });

  test('a run that stops while a shortened conversation is on trial goes on with the whole one', async () => {
    const isShortened = ({ heard }) => heard.includes('starts over');
    const { team, lift } = await onHoldAfterReading((request) =>
      isShortened(request) ? new Promise(() => {}) : { status: 400 },
    );
    const run = await team.start({ team: 1 });
    await until(() => team.model.requests.some(isShortened));
    await run.leave();

    lift();
    await (await team.resume()).ended;
    expect(heardLast(team)).toMatch(/finding-0.*finding-7/);
  });

  test('a conversation that alone is refused gives way to a shortened one', async () => {
    const team = await aliceDoes(({ heard, step }) => {
      if (heard.includes('starts over')) return FINISH;
      return step === 0 ? [say('Poison.'), read('0.txt')] : { status: 400 };
    });

    expect(await team.run({ team: 1 })).toMatchObject({ outcome: 'done' });
    expect(team.events('compacted')).toMatchObject([{ summarised: true }]);
  });
});
