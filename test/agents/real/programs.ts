/** How each program's model calls its tools, and the stream of one reply with at most one call. */

const tool = (name, input, namespace?) => ({ name, input, namespace });

export const PROGRAMS = {
  claude: {
    path: /^\/v1\/messages/,
    model: (body) => body.model,
    limit: (body) => body.max_tokens,
    shell: (command) => tool('Bash', { command }),
    write: (file_path, content) => tool('Write', { file_path, content }),
    team: (name, input) => tool(`mcp__team__${name}`, input),

    events: (call, id, { input, output }) => [
      {
        type: 'message_start',
        message: { id, role: 'assistant', content: [], usage: { input_tokens: input } },
      },
      {
        type: 'content_block_start',
        index: 0,
        content_block: call
          ? { type: 'tool_use', id, name: call.name, input: {} }
          : { type: 'text', text: '' },
      },
      {
        type: 'content_block_delta',
        index: 0,
        delta: call
          ? { type: 'input_json_delta', partial_json: JSON.stringify(call.input) }
          : { type: 'text_delta', text: 'Nothing to add.' },
      },
      { type: 'content_block_stop', index: 0 },
      {
        type: 'message_delta',
        delta: { stop_reason: call ? 'tool_use' : 'end_turn' },
        usage: { output_tokens: output },
      },
      { type: 'message_stop' },
    ],
  },

  codex: {
    path: /^\/v1\/responses/,
    model: (body) => `openai:${body.model}`,
    limit: (body) => body.max_output_tokens,
    shell: (cmd) => tool('exec_command', { cmd, yield_time_ms: 30_000 }),
    write: (path, content) =>
      tool('exec_command', {
        cmd: `apply_patch <<'END'\n*** Begin Patch\n*** Add File: ${path}\n+${content}\n*** End Patch\nEND`,
      }),
    team: (name, input) => tool(name, input, 'mcp__team'),

    events: (call, id, { input, output }) => [
      {
        type: 'response.output_item.done',
        item: call
          ? {
              type: 'function_call',
              call_id: id,
              name: call.name,
              namespace: call.namespace,
              arguments: JSON.stringify(call.input),
            }
          : {
              type: 'message',
              role: 'assistant',
              content: [{ type: 'output_text', text: 'Nothing to add.' }],
            },
      },
      {
        type: 'response.completed',
        response: {
          id,
          usage: { input_tokens: input, output_tokens: output, total_tokens: input + output },
        },
      },
    ],
  },

  gemini: {
    path: /^\/v1beta\/models\//,
    model: (_, url) => `google:${/models\/(.*):/.exec(url)[1]}`,
    limit: (body) => body.generationConfig.maxOutputTokens,
    shell: (command) => tool('run_shell_command', { command }),
    write: (file_path, content) => tool('write_file', { file_path, content }),
    team: (name, input) => tool(`mcp_team_${name}`, input),

    events(call, _, { input, output }) {
      const part = call
        ? { functionCall: { name: call.name, args: call.input } }
        : { text: 'Nothing to add.' };
      const candidates = [{ content: { role: 'model', parts: [part] }, finishReason: 'STOP' }];
      const usageMetadata = { promptTokenCount: input, candidatesTokenCount: output };
      return [{ candidates, usageMetadata }];
    },
  },
};
