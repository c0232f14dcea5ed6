import type { Address } from './addresses.ts';
import type { Image } from './transcript.ts';

/** Who made a request. The runtime fills this in; nothing that a model writes can. */
export interface Caller {
  agent: string;
  replyTo: Address;
  call: string;
}

/** What a tool can do. Its class alone decides which gates hold it. */
export type EffectClass =
  /** Reads the run's own state. */
  | 'query'
  /** Reads the workspace. */
  | 'read'
  /** Changes something. */
  | 'write'
  /** Changes something, and must pass the user's rules first. */
  | 'command';

export function hasSideEffects(effect: EffectClass): boolean {
  return effect !== 'query' && effect !== 'read';
}

export type ProfileName = 'lead' | 'teammate' | 'reader' | 'subagent' | 'reviewer';

export interface CallBase {
  id: string;
  name: string;
  /** A digest of the name and the arguments. */
  digest: string;
}

export interface ActionCall extends CallBase {
  kind: 'action';
  effect: EffectClass;
  /** Whether the tool is meant for this kind of agent. */
  offered: boolean;
  summary: string;
  /** The arguments, where no stored reply has them. */
  input?: Record<string, unknown>;
  /** An agent program asks for permission, and would then run the call itself. */
  isOnlyAsked?: true;
}

/** What the user's rules say about one operation. `problem` says why no sandbox works. */
export type Verdict =
  | { verdict: 'allow' }
  | { verdict: 'deny'; reason: string }
  | { verdict: 'ask' | 'noSandbox'; operation: string; rule: string | null; problem?: string };

export interface ToolOutput {
  text: string;
  isError: boolean;
  images?: Image[];
}
