import type { ProfileName } from './calls.ts';
import type { CacheLifetime, Effort } from './model.ts';
import type { Lease, Place } from './work.ts';

interface ModelWork {
  agent: string;
  profile: ProfileName;
  model: string;
  maxTokens: number;
  effort?: Effort;
  showsThinking?: boolean;
}

interface ToolWork {
  agent: string;
  call: string;
  name: string;
  /** What a hook put in the place of the model's arguments, or those of an agent program. */
  input?: Record<string, unknown>;
}

/** What charts can ask the host to do. The outcome comes back to the actor that asked. */
export interface Effects {
  'branch.create': { base: string };
  'model.call': ModelWork & { isShortened?: boolean; cacheLifetime?: CacheLifetime };
  'model.summarise': ModelWork & { overflowed: boolean; room: number; setbacks: number };
  /** Starts an agent program, gives it the first `texts` that it has not heard, and ends it. */
  'agent.prompt': {
    agent: string;
    profile: ProfileName;
    model: string;
    session: string | null;
    texts: number;
    place: Place;
    mayWrite: boolean;
  };
  'agent.forward': { request: string; maxTokens: number };
  'tool.preHook': ToolWork & { place: Place | null };
  'tool.postHook': ToolWork & { place: Place | null; result: string };
  'tool.judge': ToolWork & { hookAsks?: string; isOnlyAsked?: true };
  'tool.run': ToolWork & { place: Place | null };
  'lease.open': { lease: Lease; tip: string };
  'lease.commit': { lease: Lease };
  'lease.sync': { lease: Lease; tip: string };
  'lease.close': { lease: Lease | null };
  'merge.build': { tip: string; submissions: { task: string; commit: string }[] };
  'merge.catchUp': { tip: string; from: string | null };
  'merge.revert': { tip: string; task: string };
  'merge.judge': { commands: string[] };
  /** `tasks` is null for a check of the tip itself. */
  'merge.check': { commit: string; tasks: string[] | null; fromScratch?: boolean };
  'merge.recheck': { commit: string };
  'merge.land': { old: string; next: string };
  'review.brief': { commit: string };
}

/** An effect that a protocol adds, with whatever fields its handler needs. */
export interface OwnEffect {
  kind: string;
}

export type Effect<K extends keyof Effects = keyof Effects> = {
  [Kind in K]: { kind: Kind } & Effects[Kind];
}[K];
