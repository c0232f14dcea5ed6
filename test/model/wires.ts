import { encodeEventStreamMessage as frame } from '@copilotkit/aimock';

/** One reply in each wire format: a signed thought, some text and perhaps a call. */

export interface Said {
  /** The text of a call's arguments. With none, the reply ends the turn. */
  args?: string;
  stop?: 'length' | 'refusal';
}

/** A stream in two: all before the stop reason, and the rest. */
type Stream = [(string | Buffer)[], (string | Buffer)[]];

export const THOUGHT = 'Look first.';
export const TEXT = 'Reading.';
export const SIGNATURE = 'c2lnbmVkIHJlYXNvbmluZw==';
/** Every format says this in its own way: most count cached tokens as input too. */
export const USAGE = { input: 6000, cacheWrite: 0, cacheRead: 3000, output: 70 };

const data = (value) => `data: ${JSON.stringify(value)}\n\n`;
const named = (value) => `event: ${value.type}\n${data(value)}`;

function responses({ args, stop }: Said): Stream {
  const summary = [{ type: 'summary_text', text: THOUGHT }];
  const items = [
    [
      { type: 'reasoning', id: 'rs_1', summary: [] },
      { type: 'response.reasoning_summary_text.delta', summary_index: 0, delta: THOUGHT },
      { summary, encrypted_content: SIGNATURE },
    ],
    [
      { type: 'message', id: 'msg_1', role: 'assistant', content: [] },
      { type: 'response.output_text.delta', content_index: 0, delta: TEXT },
      { phase: 'commentary', content: [{ type: 'output_text', text: TEXT }] },
    ],
    args && [
      { type: 'function_call', id: 'fc_1', call_id: 'own_1', name: 'read_file', arguments: '' },
      { type: 'response.function_call_arguments.delta', delta: args },
      { arguments: args },
    ],
  ].filter(Boolean);

  const usage = {
    input_tokens: 9000,
    input_tokens_details: { cached_tokens: 3000 },
    output_tokens: 70,
  };
  const status = stop ? 'incomplete' : 'completed';
  const reason = { length: 'max_output_tokens', refusal: 'content_filter' }[stop];
  const response = { status, usage, incomplete_details: reason && { reason } };

  const body = items.flatMap(([item, delta, rest], output_index) => [
    { type: 'response.output_item.added', output_index, item },
    { ...delta, output_index, item_id: item.id },
    { type: 'response.output_item.done', output_index, item: { ...item, ...rest } },
  ]);
  return [body.map(named), [named({ type: `response.${status}`, response })]];
}

function chat(thinking) {
  return ({ args, stop }: Said): Stream => {
    const chunk = (delta, finish_reason = null) => data({ choices: [{ delta, finish_reason }] });
    const call = { index: 0, id: 'own_1', function: { name: 'read_file', arguments: args } };
    const usage = {
      prompt_tokens: 9000,
      prompt_tokens_details: { cached_tokens: 3000 },
      completion_tokens: 70,
    };
    const reason = stop === 'refusal' ? 'content_filter' : (stop ?? (args ? 'tool_calls' : 'stop'));

    return [
      [...thinking, { content: TEXT }, ...(args ? [{ tool_calls: [call] }] : [])].map((delta) =>
        chunk(delta),
      ),
      [chunk({}, reason), data({ choices: [], usage }), 'data: [DONE]\n\n'],
    ];
  };
}

function gemini({ args, stop }: Said): Stream {
  const chunk = (part, more = {}, usageMetadata = undefined) =>
    data({ candidates: [{ content: { role: 'model', parts: [part] }, ...more }], usageMetadata });
  const call = args && { functionCall: { id: 'own_1', name: 'read_file', args: JSON.parse(args) } };
  const finishReason = { length: 'MAX_TOKENS', refusal: 'SAFETY' }[stop] ?? 'STOP';
  const usage = {
    promptTokenCount: 9000,
    cachedContentTokenCount: 3000,
    candidatesTokenCount: 50,
    thoughtsTokenCount: 20,
  };

  return [
    [
      chunk({ thought: true, text: THOUGHT }),
      chunk({ text: TEXT }),
      ...(call ? [chunk({ ...call, thoughtSignature: SIGNATURE })] : []),
    ],
    [chunk({ text: '' }, { finishReason }, usage)],
  ];
}

function converse({ args, stop }: Said): Stream {
  const block = (contentBlockIndex, delta, start?) => [
    ...(start ? [frame('contentBlockStart', { contentBlockIndex, start })] : []),
    ...delta.map((one) => frame('contentBlockDelta', { contentBlockIndex, delta: one })),
    frame('contentBlockStop', { contentBlockIndex }),
  ];
  const toolUse = { toolUseId: 'own_1', name: 'read_file' };
  const stopReason =
    { length: 'max_tokens', refusal: 'content_filtered' }[stop] ?? (args ? 'tool_use' : 'end_turn');
  const usage = { inputTokens: 6000, cacheReadInputTokens: 3000, outputTokens: 70 };

  return [
    [
      frame('messageStart', { role: 'assistant' }),
      ...block(0, [
        { reasoningContent: { text: THOUGHT } },
        { reasoningContent: { redactedContent: SIGNATURE } },
      ]),
      ...block(1, [{ text: TEXT }]),
      ...(args ? block(2, [{ toolUse: { input: args } }], { toolUse }) : []),
    ],
    [frame('messageStop', { stopReason }), frame('metadata', { usage })],
  ];
}

function messages(encode) {
  return ({ args, stop }: Said): Stream => {
    const block = (index, content_block, ...deltas) => [
      { type: 'content_block_start', index, content_block },
      ...deltas.map((delta) => ({ type: 'content_block_delta', index, delta })),
      { type: 'content_block_stop', index },
    ];
    const call = { type: 'tool_use', id: 'own_1', name: 'read_file', input: {} };
    const usage = { input_tokens: 6000, cache_read_input_tokens: 3000, output_tokens: 1 };
    const stop_reason =
      stop === 'length' ? 'max_tokens' : (stop ?? (args ? 'tool_use' : 'end_turn'));

    const body = [
      { type: 'message_start', message: { usage } },
      ...block(
        0,
        { type: 'thinking', thinking: '' },
        { type: 'thinking_delta', thinking: THOUGHT },
        { type: 'signature_delta', signature: SIGNATURE },
      ),
      ...block(1, { type: 'text', text: '' }, { type: 'text_delta', text: TEXT }),
      ...(args ? block(2, call, { type: 'input_json_delta', partial_json: args }) : []),
    ];
    const end = [
      { type: 'message_delta', delta: { stop_reason }, usage: { output_tokens: 70 } },
      { type: 'message_stop' },
    ];
    return [body.map(encode), end.map(encode)];
  };
}

export const inChunks = (event) =>
  frame('chunk', { bytes: Buffer.from(JSON.stringify(event)).toString('base64') });

const SSE = 'text/event-stream';
export const AWS = 'application/vnd.amazon.eventstream';

const openAiError = (message, code) => ({
  error: { message, type: 'invalid_request_error', code },
});
const anthropicError = (message) => ({ type: 'error', error: { type: 'error', message } });
const CLAUDE_OVERFLOW = 'prompt is too long: 210000 tokens > 200000 maximum';

/** By the path that each is served at. `state` is what must come back, and `overflow` a 400's body. */
export const WIRES = [
  {
    path: /^\/v1\/responses$/,
    type: SSE,
    stream: responses,
    state: [`"encrypted_content":"${SIGNATURE}"`, '"phase":"commentary"', '"id":"fc_1"'],
    overflow: openAiError('Your input exceeds the context window.', 'context_length_exceeded'),
  },
  {
    path: /^\/v1\/chat\/completions$/,
    type: SSE,
    stream: chat([{ reasoning_content: 'Look ' }, { reasoning_content: 'first.' }]),
    state: [`"reasoning_content":"${THOUGHT}"`],
    overflow: openAiError("This model's maximum context length is 32768 tokens.", null),
  },
  {
    path: /^\/api\/v1\/chat\/completions$/,
    type: SSE,
    stream: chat([
      { reasoning: THOUGHT, reasoning_details: [{ type: 'reasoning.encrypted', data: SIGNATURE }] },
    ]),
    state: [`"reasoning_details":[{"type":"reasoning.encrypted","data":"${SIGNATURE}"}]`],
    overflow: openAiError("This endpoint's maximum context length is 32768 tokens.", 400),
  },
  {
    path: /^\/v1(beta|\/projects\/p\/locations\/global\/publishers\/google)\/models\/gemini-[\w.-]+:streamGenerateContent/,
    type: SSE,
    stream: gemini,
    state: [`"thoughtSignature":"${SIGNATURE}"`],
    overflow: {
      error: {
        code: 400,
        status: 'INVALID_ARGUMENT',
        message:
          'The input token count (1200000) exceeds the maximum number of tokens allowed (1048576).',
      },
    },
  },
  {
    path: /^\/model\/[^/]+\/converse-stream$/,
    type: AWS,
    stream: converse,
    state: [`"redactedContent":"${SIGNATURE}"`],
    overflow: { message: 'Input is too long for requested model.' },
  },
  {
    path: /^\/model\/us\.anthropic\.[^/]+\/invoke-with-response-stream$/,
    type: AWS,
    stream: messages(inChunks),
    state: [`"signature":"${SIGNATURE}"`],
    overflow: { message: 'Input is too long for requested model.' },
  },
  {
    path: /^\/v1\/(messages$|projects\/p\/.*\/anthropic\/models\/claude-[\w-]+:streamRawPredict)/,
    type: SSE,
    stream: messages(named),
    state: [`"signature":"${SIGNATURE}"`],
    overflow: anthropicError(CLAUDE_OVERFLOW),
  },
];
