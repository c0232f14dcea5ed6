import { onTestFinished } from 'vitest';
import { createMessagesModel } from '../../src/model/providers/messages-api/model.ts';
import { Transcript } from '../../src/model/transcript.ts';
import { startScriptedModel } from '../../src/testing/scripted-model/index.ts';

export const KEY = 'dummy-key-for-tests';

export const toolNamed = (name) => ({ name, description: name, input_schema: { type: 'object' } });

/** Long enough to be cached. */
export const PROFILE = { system: 'Work with care. '.repeat(400), tools: [toolNamed('read_file')] };

export function conversationOf(text = 'Hello.', profile = PROFILE) {
  const conversation = new Transcript(profile);
  conversation.add({ kind: 'text', text });
  return conversation;
}

export const bodyOf = (conversation, postscript?) =>
  JSON.parse(`{${Buffer.concat(conversation.fields(postscript))}}`);

/** A scripted server and the real client, both closed when the test ends. */
export async function connect(respond, { server: serverOptions = {}, ...options } = {}) {
  const server = await startScriptedModel(respond, serverOptions);
  const model = createMessagesModel({
    apiKey: KEY,
    baseURL: server.url,
    idleTimeoutMs: 30_000,
    ...options,
  });
  onTestFinished(async () => {
    model.close();
    await server.close();
  });

  const ask = (conversation = conversationOf(), { signal = undefined, ...request } = {}) =>
    model.call(
      { model: 'claude-sonnet-5-6', maxTokens: 32_000, conversation, ...request },
      signal ?? new AbortController().signal,
    );

  /** Asks, stores the reply, and answers its calls with `resultOf`. */
  const turn = async (conversation, resultOf = (_call) => ({})) => {
    const outcome = await ask(conversation);
    if (outcome.fault) throw new Error(outcome.fault.message);

    conversation.add({ kind: 'reply', content: outcome.content });
    for (const block of outcome.content.filter(({ type }) => type === 'tool_use')) {
      conversation.add({
        kind: 'result',
        call: block.id,
        text: 'ok',
        isError: false,
        ...resultOf(block),
      });
    }
    return outcome.content.slice(1);
  };

  return { server, model, ask, turn };
}
