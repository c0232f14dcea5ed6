import type { KnownAgent } from './known-agent.ts';

/** It files sessions by project, and finds the project by its path. Every worktree is this one. */
const PROJECT = 'worktree';

export const gemini: KnownAgent = {
  program: { command: 'gemini', args: ['--acp'], env: {}, providers: ['google'] },
  install: 'npm install -g @google/gemini-cli',
  asksBeforeCommands: false,
  home: { variable: 'GEMINI_CLI_HOME', path: '' },
  kept: ['.gemini/settings.json', '.gemini/projects.json', '.gemini/tmp/', '.gemini/history/'],

  settings: ({ meter, cwd }, model = 'gemini-3.1-pro-preview') => ({
    argv: [
      `--model=${model}`,
      // It connects to MCP servers only in a trusted folder. This flag trusts the folder after the
      // settings are read, so the repository's are left out. It reads them anew after 10 s.
      '--skip-trust',
      '--allowed-mcp-server-names=team',
      '--extensions=none',
    ],
    env: {
      ...(meter && { GOOGLE_GEMINI_BASE_URL: meter.url, GEMINI_API_KEY: meter.key }),
      GEMINI_CLI_NO_RELAUNCH: 'true',
      GEMINI_SANDBOX: 'false',
      NO_BROWSER: '1',
    },
    files: {
      '.gemini/settings.json': JSON.stringify({
        general: { enableAutoUpdate: false, enableAutoUpdateNotification: false },
        privacy: { usageStatisticsEnabled: false },
        telemetry: { enabled: false },
        security: { auth: { selectedType: meter ? 'gemini-api-key' : 'oauth-personal' } },
        advanced: { ignoreLocalEnv: true },
        hooksConfig: { enabled: false },
        tools: {
          exclude: ['google_web_search', 'web_fetch', 'invoke_agent'],
          // Its terminal breaks lines at 80 columns, and a secret in two parts is not masked.
          shell: { enableInteractiveShell: false },
        },
      }),
      '.gemini/projects.json': JSON.stringify({ projects: { [cwd]: PROJECT } }),
      [`.gemini/tmp/${PROJECT}/.project_root`]: cwd,
      [`.gemini/history/${PROJECT}/.project_root`]: cwd,
    },
    mode: 'default',
    forgetsOnCancel: true,
  }),
};
