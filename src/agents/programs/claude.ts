import { modelId } from '../../../machines/shared/model-ids.ts';
import type { KnownAgent } from './known-agent.ts';

/** Of the others, some run commands under another name, need the network or outlast the prompt. */
const TOOLS = ['Bash', 'Read', 'Edit', 'Write', 'NotebookEdit', 'Glob', 'Grep'];

export const claude: KnownAgent = {
  program: { command: 'claude-agent-acp', args: [], env: {}, providers: ['anthropic'] },
  install: 'npm install -g @agentclientprotocol/claude-agent-acp',
  asksBeforeCommands: true,
  home: { variable: 'CLAUDE_CONFIG_DIR', path: '.claude' },
  kept: ['.claude/projects/'],

  settings: ({ meter }, model = 'sonnet') => ({
    argv: [],
    env: {
      ...(meter && { ANTHROPIC_BASE_URL: meter.url, ANTHROPIC_API_KEY: meter.key }),
      ANTHROPIC_MODEL: modelId(model),
      CLAUDE_CODE_DISABLE_AUTO_MEMORY: '1',
      CLAUDE_CODE_DISABLE_BACKGROUND_TASKS: '1',
      // The meter does not pass what they add to a request.
      CLAUDE_CODE_DISABLE_EXPERIMENTAL_BETAS: '1',
      CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC: '1',
      // It is ended as soon as it has answered, and must have written its session by then.
      CLAUDE_CODE_EAGER_FLUSH: '1',
      DISABLE_AUTOUPDATER: '1',
      // These two have the team's tools in the first request.
      ENABLE_TOOL_SEARCH: 'false',
      MCP_CONNECTION_NONBLOCKING: 'false',
      NO_BROWSER: '1',
    },
    files: {},
    meta: {
      claudeCode: {
        options: {
          tools: TOOLS,
          settingSources: [],
          strictMcpConfig: true,
          // Without this rule it runs what it takes to be read-only commands unasked.
          settings: { permissions: { ask: ['Bash'] } },
          // Saves the model call that would make one up.
          title: 'Partitur teammate',
        },
      },
    },
    mode: 'default',
  }),
};
