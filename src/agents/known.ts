import type { AgentProgram } from '../../machines/shared/agents.ts';

interface KnownAgent {
  program: AgentProgram;
  /** The command that installs it. */
  install: string;
  /** Whether it asks before every shell command and names it, so that deny rules can hold. */
  asksBeforeCommands: boolean;
}

export const KNOWN_AGENTS: Record<'claude' | 'codex' | 'gemini', KnownAgent> = {
  claude: {
    program: { command: 'claude-agent-acp', args: [], env: {}, providers: ['anthropic'] },
    install: 'npm install -g @agentclientprotocol/claude-agent-acp',
    asksBeforeCommands: false,
  },
  codex: {
    program: { command: 'codex-acp', args: [], env: {}, providers: ['openai'] },
    install: 'npm install -g @agentclientprotocol/codex-acp',
    asksBeforeCommands: false,
  },
  gemini: {
    program: { command: 'gemini', args: ['--acp'], env: {}, providers: ['google'] },
    install: 'npm install -g @google/gemini-cli',
    asksBeforeCommands: false,
  },
};
