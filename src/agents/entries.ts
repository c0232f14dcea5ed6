import { isDeepStrictEqual } from 'node:util';
import { type AgentProgram, METERED_PROVIDERS } from '../../machines/shared/agents.ts';
import type { AgentEntry } from '../project/config.ts';
import { KNOWN_AGENTS, knownAgent } from './known.ts';

/** Lays an entry over a program. Undefined if neither has a command. */
export function withEntry(
  base: AgentProgram | undefined,
  { command = base?.command, args, env, provider, model }: AgentEntry = {},
): AgentProgram | undefined {
  if (!command) return undefined;

  return {
    ...base,
    command,
    args: args ?? base?.args ?? [],
    env: { ...base?.env, ...env },
    providers: provider ? [provider] : (base?.providers ?? [...METERED_PROVIDERS]),
    ...(model && { model }),
  };
}

/** What is known of a program holds only while it is started as it was tried. */
export function asksBeforeCommands(name: string, program: AgentProgram): boolean {
  const known = knownAgent(name);
  const start = ({ command, args, env }: AgentProgram) => [command, args, env];

  return !!known?.asksBeforeCommands && isDeepStrictEqual(start(program), start(known.program));
}

/** Codex's adapter imports zstd from `node:zlib`. The others run wherever Partitur does. */
export function oldestNodeFor(name: string, { command }: AgentProgram): string | undefined {
  return name === 'codex' && command === KNOWN_AGENTS.codex.program.command ? '22.15' : undefined;
}
