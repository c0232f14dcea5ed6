const event = (type, data) => `event: ${type}\ndata: ${JSON.stringify({ type, ...data })}\n\n`;

let messages = 0;

function messagesApi(calls, tokens) {
  const usage = { input_tokens: tokens, output_tokens: 20 };
  const message = {
    id: `msg_${++messages}`,
    type: 'message',
    role: 'assistant',
    model: 'instant',
    content: [],
    usage,
  };

  const blocks = calls.map(({ input, ...call }) => [
    { type: 'tool_use', ...call, input: {} },
    { type: 'input_json_delta', partial_json: JSON.stringify(input) },
  ]);
  if (blocks.length === 0)
    blocks.push([
      { type: 'text', text: '' },
      { type: 'text_delta', text: 'Done.' },
    ]);

  return [
    event('message_start', { message }),
    ...blocks.flatMap(([content_block, delta], index) => [
      event('content_block_start', { index, content_block }),
      event('content_block_delta', { index, delta }),
      event('content_block_stop', { index }),
    ]),
    event('message_delta', {
      delta: { stop_reason: calls.length > 0 ? 'tool_use' : 'end_turn' },
      usage,
    }),
    event('message_stop', {}),
  ].join('');
}

function chatCompletions(calls, tokens) {
  const id = `chat_${++messages}`;
  const chunk = (choice, rest) =>
    `data: ${JSON.stringify({ id, choices: [{ index: 0, ...choice }], ...rest })}\n\n`;

  const tool_calls = calls.map(({ id, name, input }, index) => ({
    ...{ index, id, type: 'function' },
    function: { name, arguments: JSON.stringify(input) },
  }));
  const hasCalls = calls.length > 0;

  return [
    chunk({ delta: hasCalls ? { tool_calls } : { content: 'Done.' } }),
    chunk(
      { delta: {}, finish_reason: hasCalls ? 'tool_calls' : 'stop' },
      { usage: { prompt_tokens: tokens, completion_tokens: 20 } },
    ),
    'data: [DONE]\n\n',
  ].join('');
}

function responses(calls, tokens) {
  const id = `resp_${++messages}`;
  const output = calls.map(({ id: call_id, name, input }, index) => ({
    ...{ type: 'function_call', id: `fc_${messages}_${index}`, call_id, name },
    arguments: JSON.stringify(input),
  }));
  if (calls.length === 0) {
    const content = [{ type: 'output_text', text: 'Done.' }];
    output.push({ type: 'message', id: `msg_${messages}`, role: 'assistant', content });
  }
  const usage = { input_tokens: tokens, output_tokens: 20 };

  return [
    event('response.created', { response: { id } }),
    ...output.flatMap((item, output_index) => [
      event('response.output_item.added', { output_index, item }),
      event('response.output_item.done', { output_index, item }),
    ]),
    event('response.completed', { response: { id, status: 'completed', output, usage } }),
  ].join('');
}

/** A whole streamed reply with these calls, or a few words if there are none, by the API's path. */
export const WIRES = {
  '/v1/messages': messagesApi,
  '/v1/chat/completions': chatCompletions,
  '/v1/responses': responses,
};
