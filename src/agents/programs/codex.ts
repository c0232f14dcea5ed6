import { stringify } from 'smol-toml';
import type { KnownAgent } from './known-agent.ts';

const KEY_VARIABLE = 'PARTITUR_METER_KEY';

/** Its own sandbox cannot start inside Partitur's. */
const MODE = 'agent-full-access';

/** These need the network or a person, run the repository's commands or outlast the prompt. */
const UNUSED_FEATURES = [
  'apps',
  'goals',
  'hooks',
  'image_generation',
  'multi_agent',
  'plugins',
  'unbounded_connection_retries',
];

export const codex: KnownAgent = {
  program: { command: 'codex-acp', args: [], env: {}, providers: ['openai'] },
  install: 'npm install -g @agentclientprotocol/codex-acp',
  asksBeforeCommands: false,
  home: { variable: 'CODEX_HOME', path: '.codex' },
  kept: ['.codex/config.toml', '.codex/sessions/'],

  settings: ({ meter, cwd }, model = 'gpt-6.2-sol') => ({
    argv: [],
    env: { ...(meter && { [KEY_VARIABLE]: meter.key }), INITIAL_AGENT_MODE: MODE, NO_BROWSER: '1' },
    files: {
      '.codex/config.toml': stringify({
        model,
        ...(meter && {
          model_provider: 'partitur',
          model_providers: {
            partitur: { name: 'Partitur', base_url: `${meter.url}/v1`, env_key: KEY_VARIABLE },
          },
        }),
        // The adapter trusts a folder of which nothing is said, and then loads its `.codex`.
        projects: { [cwd]: { trust_level: 'untrusted' } },
        web_search: 'disabled',
        check_for_update_on_startup: false,
        analytics: { enabled: false },
        feedback: { enabled: false },
        agents: { enabled: false },
        // This and `direct_only_tool_namespaces` have the team's tools in the first request.
        mcp_optional_startup_grace_ms: 30_000,
        features: {
          ...Object.fromEntries(UNUSED_FEATURES.map((name) => [name, false])),
          code_mode: { direct_only_tool_namespaces: ['mcp__team'] },
        },
      }),
    },
    mode: MODE,
  }),
};
