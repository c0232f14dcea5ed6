import fc from 'fast-check';
import { expect, test, vi } from 'vitest';
import { Transcript } from '../../src/model/transcript.ts';
import { admit } from '../../src/testing/scripted-model/rules.ts';
import { bodyOf, conversationOf, PROFILE } from './harness.ts';

const text = (value) => ({ kind: 'text', text: value });
const said = (value) => ({ type: 'text', text: value });
const use = (id, input = {}) => ({ type: 'tool_use', id, name: 'read_file', input });
const reply = (...content) => ({ kind: 'reply', content });
const result = (call, value = 'ok', isError = false) => ({
  kind: 'result',
  call,
  text: value,
  isError,
});

function fold(...entries) {
  const conversation = new Transcript(PROFILE);
  for (const entry of entries) conversation.add(entry);
  return conversation;
}

const outline = (conversation, postscript?) =>
  bodyOf(conversation, postscript).messages.map(({ content }) =>
    content.map((block) => block.text ?? block.id ?? `${block.tool_use_id}=${block.content}`),
  );

const admitted = (conversation) =>
  admit(`{"model":"m","max_tokens":1,"stream":true,${Buffer.concat(conversation.fields())}}`);

test('entries between two replies form one message, with results first in the order of the calls', () => {
  const conversation = fold(
    text('Go.'),
    reply(use('a'), use('b')),
    { kind: 'mail', id: 'msg_1', text: 'News.' },
    result('b', 'B'),
    result('a', 'A'),
  );

  expect(outline(conversation)).toEqual([['Go.'], ['a', 'b'], ['a=A', 'b=B', 'News.']]);
});

test('the same filler follows a reply in a request and between two replies', () => {
  const conversation = fold(text('Go.'), reply(said('One.')));
  expect(outline(conversation)).toEqual([['Go.'], ['One.'], ['Continue.']]);

  conversation.add(reply(said('Two.')));
  expect(outline(conversation).slice(2, 4)).toEqual([['Continue.'], ['Two.']]);
});

test('an empty reply leaves no message', () => {
  expect(outline(fold(text('Go.'), reply(), text('Well?')))).toEqual([['Go.', 'Well?']]);
});

test('a restart drops all before it, and leaves a request in flight as it was', () => {
  const conversation = fold(text('Old.'), reply(use('a')));
  const inFlight = conversation.fields();
  const sent = Buffer.concat(inFlight).toString();

  conversation.add({ kind: 'restart', text: 'New.' });
  conversation.add(reply(said('Fine.')));

  expect(outline(conversation)).toEqual([['New.'], ['Fine.'], ['Continue.']]);
  expect(Buffer.concat(inFlight).toString()).toBe(sent);
});

test('a postscript ends one request and is not kept', () => {
  const conversation = conversationOf('Go.');

  expect(outline(conversation, 'Summarise.')).toEqual([['Go.', 'Summarise.']]);
  expect(outline(conversation)).toEqual([['Go.']]);
});

test('requests share the bytes of the history and do not copy them', () => {
  const conversation = fold(text('Go.'), reply(said('One.')));
  const [, before] = conversation.fields();
  conversation.add(reply(said('Two.')));

  expect(conversation.fields()[1].buffer).toBe(before.buffer);
});

test('the size of a conversation is close to that of its request', () => {
  const long = 'é'.repeat(9_000);
  const conversation = fold(text(long), reply(said(long), use('a')), result('a', long));

  expect(conversation.bytes / Buffer.concat(conversation.fields()).length).toBeCloseTo(1, 1);
});

test('tool inputs are those of the last reply', () => {
  const conversation = fold(reply(use('a', { path: 'x' })), reply(use('b', { path: 'y' })));

  expect([conversation.toolInput('a'), conversation.toolInput('b')]).toEqual([
    undefined,
    { path: 'y' },
  ]);
});

test('a tool that changes its input does not change the history', () => {
  const conversation = fold(reply(use('a', { paths: ['y', 'x'] })));
  conversation.toolInput('a').paths.sort();

  expect(bodyOf(conversation).messages[1].content[0].input).toEqual({ paths: ['y', 'x'] });
});

test('a finished turn is serialised once, however many requests hold it', () => {
  const toJSON = vi.fn(() => ({}));
  const conversation = fold(reply(use('a', { toJSON })));

  for (const id of 'bcd') {
    conversation.fields();
    conversation.add(reply(use(id)));
  }

  expect(toJSON).toHaveBeenCalledOnce();
});

test("the turns read the same before and after they are kept in a provider's log", () => {
  const entries = [
    text('Go.'),
    reply({ type: 'thinking', thinking: 'Hm.', signature: 's' }, use('a'), use('b')),
    result('a', 'No.', true),
    result('b'),
    reply({ ...said('Mine.'), provider: 'other', native: { signature: 't' } }),
    reply(said('Done.')),
  ];

  for (let count = 0; count <= entries.length; count++) {
    const conversation = fold(...entries.slice(0, count));
    conversation.fields();
    expect(conversation.finished).toEqual(fold(...entries.slice(0, count)).finished);

    for (const entry of entries.slice(count)) conversation.add(entry);
    expect(conversation.finished).toEqual(fold(...entries).finished);
  }
});

test('the plain text has calls and results but no thinking, and keeps the tail when cut', () => {
  const thought = { type: 'thinking', thinking: 'private', signature: 's' };
  const conversation = fold(
    text('Go.'),
    reply(thought, use('a', { path: 'x' })),
    text('News.'),
    result('a', 'No such file.', true),
  );
  const whole =
    '[user]\nGo.\n\n[assistant]\n[call read_file] {"path":"x"}\n\n[user]\n[error] No such file.\n\nNews.';

  expect(conversation.asText(10_000)).toBe(whole);
  expect(conversation.asText(50)).toBe(whole.slice(-50));
  expect(conversation.unanswered()).toBe('[error] No such file.\n\nNews.');
});

test('a call with no result is answered as unknown, and a stray result becomes text', () => {
  const conversation = fold(
    text('Go.'),
    reply(use('a'), use('b')),
    result('b'),
    result('z', 'late'),
  );

  expect(outline(conversation).at(-1)).toEqual([
    expect.stringMatching(/^a=.*unknown/),
    'b=ok',
    expect.stringContaining('late'),
  ]);
});

test('text cut at any position is sent well-formed', () => {
  const emoji = 'a😀👩‍👩‍👧\\ud83d\\😀';

  for (let cut = 1; cut < emoji.length; cut++) {
    const [head, tail] = [emoji.slice(0, cut), emoji.slice(cut)];
    const conversation = fold(text(head), reply(use('a', { [tail]: head })), result('a', tail));

    expect(admitted(conversation).body.messages[0].content[0].text).toBe(head.toWellFormed());
    expect(conversation.asText(cut).isWellFormed()).toBe(true);
  }
});

test('guarantee 21: any entries give a valid request that only ever grows at its end', () => {
  const words = fc.oneof(fc.constantFrom('', ' \n', '\ud83d', 'é'.repeat(9_000)), fc.string());
  const shape = fc.record({ kind: fc.nat(9), words, count: fc.nat(3) });

  fc.assert(
    fc.property(fc.array(shape, { maxLength: 20 }), (shapes) => {
      const conversation = new Transcript(PROFILE);
      let round = 0;
      let previous = [];

      for (const { kind, words, count } of shapes) {
        if (kind < 3) {
          round++;
          const calls = Array.from({ length: count }, (_, n) => use(`${round}.${n}`));
          conversation.add(reply(said(words), ...calls));
        } else if (kind < 7) conversation.add(result(`${round}.${count}`, words, kind === 3));
        else if (kind < 9) conversation.add(text(words));
        else {
          conversation.add({ kind: 'restart', text: words });
          previous = [];
        }

        const { messages } = admitted(conversation).body;
        expect(messages.slice(0, previous.length)).toEqual(previous);
        previous = messages.slice(0, -1);
      }
    }),
    { seed: 21, numRuns: 60 },
  );
});
